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

// gifFrameTimeout is how long a call waits for a GIF frame before it skips the frame.
const gifFrameTimeout = 5 * time.Second

// activeGIF holds the GIF that a tab is recording. It is atomic because calls outside the tab's queue read it too.
type activeGIF struct{ atomic.Pointer[screencast.GIF] }

// withGIFFrames runs a tool. If that may change the page, the page's GIF, if any, gets a frame before the call, at each click and afterwards.
func (c *call) withGIFFrames(ctx context.Context, run func(context.Context) error) error {
	var gif *screencast.GIF
	if use := c.tool.page; use == runningPage || (use.readsContent || use.exclusive) && c.tool.Effect != ReadOnly {
		gif = feature.Get[activeGIF](&c.tab.Features).Load()
	}
	if gif == nil {
		return run(ctx)
	}
	c.addFrame(ctx, gif, nil)
	defer c.addFrame(ctx, gif, nil)
	return run(tab.BeforeClicks(ctx, func(at tab.Point) { c.addFrame(ctx, gif, &at) }))
}

// addFrame skips the frame if the page cannot be captured now, or is at a denied site.
func (c *call) addFrame(ctx context.Context, gif *screencast.GIF, click *tab.Point) {
	if feature.Get[activeGIF](&c.tab.Features).Load() != gif || c.tab.NavigationPending() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, gifFrameTimeout)
	defer cancel()
	if frame, err := c.captureFrame(ctx, click); err == nil && c.session.Policy.SiteError(c.tab.URL()) == nil {
		gif.Add(ctx, frame)
	}
}

func (c *call) captureFrame(ctx context.Context, click *tab.Point) (frame screencast.Frame, err error) {
	ctx, stop := c.tab.WhileRunning(ctx)
	defer stop()
	if ctx.Err() != nil {
		return frame, context.Cause(ctx)
	}
	if click != nil {
		pixel, err := c.tab.InScreenshot(ctx, *click)
		if err != nil {
			return frame, err
		}
		frame.Click = &image.Point{X: int(pixel.X), Y: int(pixel.Y)}
	}
	picture, err := c.tab.Screenshot(ctx, tab.Shot{Format: "png"})
	frame.PNG = picture.Base64
	return frame, err
}

// newGIF returns a recorder that gets the page's frames until stop is called.
func (c *call) newGIF(ctx context.Context) (_ screencast.Recorder, stop func(), err error) {
	first, err := c.captureFrame(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	gif, current := screencast.NewGIF(first), feature.Get[activeGIF](&c.tab.Features)
	current.Store(gif)
	return gif, func() { current.CompareAndSwap(gif, nil) }, nil
}
