package tab

import (
	"context"
	"sync"

	"cdmcp-mux/internal/browser/cdp"
)

// Stance is how an overlay, which is drawn over the page for the person's eyes only, must keep out of the agent's way.
type Stance string

// The stances.
const (
	Solid     Stance = "solid"
	Permeable Stance = "permeable" // it shows, and the pointer goes through it
	Hidden    Stance = "hidden"
)

// overlay is a tab's, and counts what needs it out of the way.
type overlay struct {
	mu      sync.Mutex // held while draw posts, which keeps the stances in order; the reader takes it
	draw    func(Stance) cdp.Pending
	demands map[Stance]int
}

func (o *overlay) stance() Stance {
	for _, stance := range []Stance{Hidden, Permeable} {
		if o.demands[stance] > 0 {
			return stance
		}
	}
	return Solid
}

func (o *overlay) redrawAfter(change func()) cdp.Pending {
	o.mu.Lock()
	defer o.mu.Unlock()
	if change(); o.draw == nil {
		return nil
	}
	return o.draw(o.stance())
}

// demand returns the page's answer to the new stance, or nil if there is no overlay. back may be called again.
func (o *overlay) demand(stance Stance) (drawn cdp.Pending, back func()) {
	drawn = o.redrawAfter(func() {
		if o.demands == nil {
			o.demands = map[Stance]int{}
		}
		o.demands[stance]++
	})
	return drawn, sync.OnceFunc(func() {
		if drawn := o.redrawAfter(func() { o.demands[stance]-- }); drawn != nil {
			drawn.Drop()
		}
	})
}

func (o *overlay) await(ctx context.Context, stance Stance) (back func()) {
	drawn, back := o.demand(stance)
	if drawn != nil {
		_ = drawn.Err(ctx) // a document that has gone has no overlay, and the caller's next step fails with ctx
	}
	return back
}

// DrawOverlay draws the overlay now, and keeps draw for each change of stance.
// draw must not wait or call the tab. It returns the page's answer, or nil if it has sent nothing.
func (t *Tab) DrawOverlay(draw func(Stance) cdp.Pending) cdp.Pending {
	return t.overlay.redrawAfter(func() { t.overlay.draw = draw })
}

// Leaving reports whether the main frame waits for its next document.
func (t *Tab) Leaving() bool { return read(t, func() bool { return t.main.pending != "" }) }

// OverlayStance is the one that holds now.
func (t *Tab) OverlayStance() Stance {
	t.overlay.mu.Lock()
	defer t.overlay.mu.Unlock()
	return t.overlay.stance()
}

// HideOverlay takes the overlay out of the page, and keeps it from later documents, until back is called.
func (t *Tab) HideOverlay(ctx context.Context) (back func()) { return t.overlay.await(ctx, Hidden) }

// StartHidingOverlay is HideOverlay without the wait.
func (t *Tab) StartHidingOverlay() (back func()) {
	drawn, back := t.overlay.demand(Hidden)
	if drawn != nil {
		drawn.Drop()
	}
	return back
}

// clearWay lets the action's pointer through the overlay, until its input has been sent.
func (a *action) clearWay(ctx context.Context) {
	if a.closeWay == nil {
		a.closeWay = a.tab.overlay.await(ctx, Permeable)
	}
}

// sendInput runs the part of an action that may need clearWay.
func (a *action) sendInput(ctx context.Context, send func(context.Context) error) error {
	defer func() {
		if a.closeWay != nil {
			a.closeWay()
		}
	}()
	return send(ctx)
}
