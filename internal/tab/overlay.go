package tab

import (
	"context"
	"sync"

	"cdmcp-mux/internal/browser/cdp"
)

// OverlayMode says whether the user's overlay is shown and takes pointer events. It must not affect the agent's input or screenshots.
type OverlayMode string

// The overlay modes.
const (
	OverlayInteractive OverlayMode = "interactive"
	OverlayPassthrough OverlayMode = "passthrough" // visible, but takes no pointer events
	OverlayHidden      OverlayMode = "hidden"
)

// overlay counts the outstanding requests for each mode. The most restrictive mode wins.
type overlay struct {
	mu       sync.Mutex // held while draw posts, which keeps mode changes in order; the CDP reader takes it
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

// request asks for a mode until restore, which is idempotent. drawn is the page's reply, or nil if there is no overlay.
func (o *overlay) request(mode OverlayMode) (drawn cdp.Pending, restore func()) {
	drawn = o.redrawAfter(func() { o.requests[mode]++ })
	return drawn, sync.OnceFunc(func() {
		if drawn := o.redrawAfter(func() { o.requests[mode]-- }); drawn != nil {
			drawn.Drop()
		}
	})
}

func (o *overlay) await(ctx context.Context, mode OverlayMode) (restore func()) {
	drawn, restore := o.request(mode)
	if drawn != nil {
		_ = drawn.Err(ctx) // an unloaded document has no overlay, and if ctx has ended the caller's next step fails
	}
	return restore
}

// DrawOverlay calls draw now and at each change of mode. draw must not block or call the tab. It returns the pending reply, or nil if it sent nothing.
func (t *Tab) DrawOverlay(draw func(OverlayMode) cdp.Pending) cdp.Pending {
	return t.overlay.redrawAfter(func() { t.overlay.draw = draw })
}

// NavigationPending reports whether the main frame has a navigation that has not committed yet.
func (t *Tab) NavigationPending() bool { return read(t, func() bool { return t.main.pending != "" }) }

// OverlayMode returns the current mode.
func (t *Tab) OverlayMode() OverlayMode {
	t.overlay.mu.Lock()
	defer t.overlay.mu.Unlock()
	return t.overlay.mode()
}

// HideOverlay removes the overlay from the page, and from later documents, until restore is called.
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

// passThroughOverlay makes the overlay ignore pointer events until the action's input has been sent.
func (a *action) passThroughOverlay(ctx context.Context) {
	if a.restoreOverlay == nil {
		a.restoreOverlay = a.tab.overlay.await(ctx, OverlayPassthrough)
	}
}

// sendInput runs send, and then undoes any passThroughOverlay.
func (a *action) sendInput(ctx context.Context, send func(context.Context) error) error {
	defer func() {
		if a.restoreOverlay != nil {
			a.restoreOverlay()
		}
	}()
	return send(ctx)
}
