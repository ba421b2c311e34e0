package tools

import (
	"context"
	"image"
	"sync/atomic"
	"time"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/screencast"
)

// stillLimit is how long a call waits for a frame of a GIF. It goes on without.
const stillLimit = 5 * time.Second

// animating holds a tab's GIF while that takes frames. Calls without the tab's turn read it too.
type animating struct{ atomic.Pointer[screencast.GIF] }

// withGIFFrames runs a tool. If that may change the page, the page's GIF, if any, gets a frame before the call, at each click and afterwards.
func (c *call) withGIFFrames(ctx context.Context, run func(context.Context) error) error {
	var gif *screencast.GIF
	if use := c.tool.page; use == runningPage || (use.readsContent || use.exclusive) && c.tool.Effect != ReadOnly {
		gif = feature.Get[animating](&c.tab.Features).Load()
	}
	if gif == nil {
		return run(ctx)
	}
	c.addFrame(ctx, gif, nil)
	defer c.addFrame(ctx, gif, nil)
	return run(tab.BeforeClicks(ctx, func(at tab.Point) { c.addFrame(ctx, gif, &at) }))
}

// addFrame leaves out a page that cannot be seen now, or may not be.
func (c *call) addFrame(ctx context.Context, gif *screencast.GIF, click *tab.Point) {
	if feature.Get[animating](&c.tab.Features).Load() != gif || c.tab.Leaving() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, stillLimit)
	defer cancel()
	if still, err := c.takeStill(ctx, click); err == nil && c.session.Policy.SiteError(c.tab.URL()) == nil {
		gif.Add(ctx, still)
	}
}

func (c *call) takeStill(ctx context.Context, click *tab.Point) (still screencast.Still, err error) {
	ctx, stop := c.tab.WhileRunning(ctx)
	defer stop()
	if ctx.Err() != nil {
		return still, context.Cause(ctx)
	}
	if click != nil {
		pixel, err := c.tab.InScreenshot(ctx, *click)
		if err != nil {
			return still, err
		}
		still.Click = &image.Point{X: int(pixel.X), Y: int(pixel.Y)}
	}
	picture, err := c.tab.Screenshot(ctx, tab.Shot{Format: "png"})
	still.PNG = picture.Base64
	return still, err
}

// newGIF returns a recorder that gets the page's frames until stop is called.
func (c *call) newGIF(ctx context.Context) (_ screencast.Recorder, stop func(), err error) {
	first, err := c.takeStill(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	gif, current := screencast.NewGIF(first), feature.Get[animating](&c.tab.Features)
	current.Store(gif)
	return gif, func() { current.CompareAndSwap(gif, nil) }, nil
}
