package dashboard

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"

	"cdmcp-mux/internal/base/feature"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab"
	"cdmcp-mux/internal/tab/screencast"
)

const (
	smallSide = 720
	largeSide = 2048
	quality   = 80
	// stillPace is how often a viewer that gets no frames looks for the reason.
	stillPace = 500 * time.Millisecond
	// maxWaits is the most such waits between two tries at a screencast that stays blank.
	maxWaits = 120
	// maxUnconfirmed is more frames than Chrome sends without waiting.
	maxUnconfirmed = 8
)

// camera is a tab's one screencast, shared by its viewers. Chrome is told to go on only when
// a viewer has used the newest frame, so it encodes nothing for a watcher that is stuck.
//
// It runs on the tab's own CDP session: a second one would reset the tab's emulation as it left.
type camera struct {
	following sync.Once
	page      *cdp.Session
	slot      *screencast.Slot

	mu          sync.Mutex   // guards the fields below; the connection's reader takes it. Order: Tab.mu, camera.mu, Slot.mu
	viewers     map[bool]int // by whether they want it large
	side        int64        // of the running screencast's frames; 0 for none
	newest      *frame
	unconfirmed []*frame
	changed     chan struct{} // closed at the next frame
}

// frame is decoded by the first viewer that needs it, which spares the connection's reader.
type frame struct{ decoded func() frameEvent }

// frameEvent leaves the picture in base64, which is how it goes on to the watcher.
type frameEvent struct {
	Data      string                       `json:"data"`
	Metadata  page.ScreencastFrameMetadata `json:"metadata"`
	SessionID int64                        `json:"sessionId"`
}

func (f *frame) picture(v view) *picture {
	e := f.decoded()
	scale := cmp.Or(e.Metadata.PageScaleFactor, 1)
	return &picture{view: v, Base64: e.Data, Width: e.Metadata.DeviceWidth / scale, Height: e.Metadata.DeviceHeight / scale}
}

func cameraOf(t *tab.Tab) *camera {
	c := feature.Get[camera](&t.Features)
	c.following.Do(func() {
		c.page, c.viewers, c.changed = t.Session(), map[bool]int{}, make(chan struct{})
		c.slot = feature.Get[screencast.Slot](&t.Features)
		t.Follow(tab.Follower{Event: c.receive})
	})
	return c
}

func (c *camera) receive(_ *cdp.Session, event cdp.Event) {
	if event.Method != page.ScreencastFrame.Method {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.side == 0 {
		return
	}
	c.publish(&frame{sync.OnceValue(func() frameEvent {
		e, _ := cdp.Decode[frameEvent](event.Params) // a protocol that has drifted shows as a blank picture
		return e
	})})
	c.unconfirmed = append(c.unconfirmed[max(len(c.unconfirmed)+1-maxUnconfirmed, 0):], c.newest)
}

// publish wakes the viewers. The caller holds c.mu.
func (c *camera) publish(f *frame) {
	c.newest = f
	close(c.changed)
	c.changed = make(chan struct{})
}

// join keeps the screencast running until leave is called.
func (c *camera) join(large bool) (leave func()) {
	c.count(large, 1)
	return func() { c.count(large, -1) }
}

func (c *camera) count(large bool, change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.viewers[large] += change
	var side int64
	if c.viewers[true] > 0 {
		side = largeSide
	} else if c.viewers[false] > 0 {
		side = smallSide
	}
	if side != c.side {
		c.restart(side)
	}
}

// restart is called with c.mu held.
func (c *camera) restart(side int64) {
	c.side, c.newest, c.unconfirmed = side, nil, nil
	var live *page.StartScreencastParams
	if side != 0 {
		live = &page.StartScreencastParams{
			Format: "jpeg", Quality: new(int64(quality)), MaxWidth: side, MaxHeight: side, MaxFramesInFlight: 1, SendLastFrame: new(true),
		}
	}
	c.slot.SetLive(c.page, live)
}

// next returns the newest frame once that is another than the last, or nil when ctx ends.
func (c *camera) next(ctx context.Context, last *frame) *frame {
	for waits, retryAt := 0, 2; ; {
		c.mu.Lock()
		newest, changed, used := c.newest, c.changed, c.unconfirmed
		if newest != nil && newest != last {
			c.mu.Unlock()
			return newest
		}
		c.unconfirmed = nil
		c.mu.Unlock()
		for _, f := range used {
			cdp.Post(c.page, page.ScreencastFrameAck, page.ScreencastFrameAckParams{SessionID: f.decoded().SessionID})
		}
		select {
		case <-changed:
		case <-time.After(stillPace):
			if c.slot.Taken() {
				c.showStill(ctx)
			} else if waits++; waits == retryAt {
				retryAt += min(retryAt, maxWaits)
				c.restartIfBlank()
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// restartIfBlank is for a start that Chrome has refused, as it does between two documents.
func (c *camera) restartIfBlank() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.newest == nil {
		c.restart(c.side)
	}
}

func (c *camera) showStill(ctx context.Context) {
	if still := takeStill(ctx, c.page); still != nil && c.slot.Taken() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.publish(still)
	}
}
