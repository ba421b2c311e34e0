package tab

import (
	"context"
	"sync"

	"cdmcp-mux/internal/browser/cdp"
)

// OverlayMode is how an overlay, which is drawn over the page for the person's eyes only, must keep out of the agent's way.
type OverlayMode string

// The stances.
const (
	OverlayInteractive OverlayMode = "interactive"
	OverlayPassthrough OverlayMode = "passthrough" // it shows, and the pointer goes through it
	OverlayHidden      OverlayMode = "hidden"
)

// overlay is a tab's, and counts what needs it out of the way.
type overlay struct {
	mu       sync.Mutex // held while draw posts, which keeps the stances in order; the reader takes it
	draw     func(OverlayMode) cdp.Pending
	requests map[OverlayMode]int
}

func (o *overlay) mode() OverlayMode {
	for _, mode := range []OverlayMode{OverlayHidden, OverlayPassthrough} {
		if o.requests[mode] > 0 {
			return mode
		}
	}
	return OverlayInteractive
}

func (o *overlay) redrawAfter(change func()) cdp.Pending {
	o.mu.Lock()
	defer o.mu.Unlock()
	if change(); o.draw == nil {
		return nil
	}
	return o.draw(o.mode())
}

// request returns the page's answer to the new stance, or nil if there is no overlay. back may be called again.
func (o *overlay) request(mode OverlayMode) (drawn cdp.Pending, restore func()) {
	drawn = o.redrawAfter(func() {
		if o.requests == nil {
			o.requests = map[OverlayMode]int{}
		}
		o.requests[mode]++
	})
	return drawn, sync.OnceFunc(func() {
		if drawn := o.redrawAfter(func() { o.requests[mode]-- }); drawn != nil {
			drawn.Drop()
		}
	})
}

func (o *overlay) await(ctx context.Context, mode OverlayMode) (restore func()) {
	drawn, restore := o.request(mode)
	if drawn != nil {
		_ = drawn.Err(ctx) // a document that has gone has no overlay, and the caller's next step fails with ctx
	}
	return restore
}

// DrawOverlay draws the overlay now, and keeps draw for each change of stance.
// draw must not wait or call the tab. It returns the page's answer, or nil if it has sent nothing.
func (t *Tab) DrawOverlay(draw func(OverlayMode) cdp.Pending) cdp.Pending {
	return t.overlay.redrawAfter(func() { t.overlay.draw = draw })
}

// NavigationPending reports whether the main frame waits for its next document.
func (t *Tab) NavigationPending() bool { return read(t, func() bool { return t.main.pending != "" }) }

// OverlayMode is the one that holds now.
func (t *Tab) OverlayMode() OverlayMode {
	t.overlay.mu.Lock()
	defer t.overlay.mu.Unlock()
	return t.overlay.mode()
}

// HideOverlay takes the overlay out of the page, and keeps it from later documents, until back is called.
func (t *Tab) HideOverlay(ctx context.Context) (restore func()) {
	return t.overlay.await(ctx, OverlayHidden)
}

// StartHidingOverlay is HideOverlay without the wait.
func (t *Tab) StartHidingOverlay() (restore func()) {
	drawn, restore := t.overlay.request(OverlayHidden)
	if drawn != nil {
		drawn.Drop()
	}
	return restore
}

// passThroughOverlay lets the action's pointer through the overlay, until its input has been sent.
func (a *action) passThroughOverlay(ctx context.Context) {
	if a.restoreOverlay == nil {
		a.restoreOverlay = a.tab.overlay.await(ctx, OverlayPassthrough)
	}
}

// sendInput runs the part of an action that may need passThroughOverlay.
func (a *action) sendInput(ctx context.Context, send func(context.Context) error) error {
	defer func() {
		if a.restoreOverlay != nil {
			a.restoreOverlay()
		}
	}()
	return send(ctx)
}
