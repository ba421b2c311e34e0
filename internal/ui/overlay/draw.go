package overlay

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab"
)

// update is one state of a pill. The mirror of PillDrawing in pill.js.
type update struct {
	Number int64           `json:"number"`
	View   view            `json:"view"`
	Mode   tab.OverlayMode `json:"mode"`
}

// keepDrawn has one drawing and one letter on their way to a document at most, so nothing piles up before a frozen page.
func (o *overlay) keepDrawn(life context.Context) {
	changes, stop := o.session.Oversight.Watch()
	defer stop()
	for beats := time.Tick(heartbeat); life.Err() == nil; {
		shown := o.view()
		drawn := o.page.Tab.DrawOverlay(func(mode tab.OverlayMode) cdp.Pending { return o.draw(shown, mode) })
		if drawn != nil && !o.awaitUpdate(life, drawn) {
			continue
		}
		select {
		case <-changes:
		case <-beats:
		case <-o.newWorld:
		case <-life.Done():
		}
	}
}

// awaitUpdate returns false if a new document has come meanwhile.
func (o *overlay) awaitUpdate(life context.Context, drawn cdp.Pending) bool {
	waiting, stop := context.WithCancel(life)
	defer stop()
	safe.Go(func() {
		defer stop()
		_ = drawn.Err(waiting) // the next heartbeat tries again
	})
	safe.Go(func() { o.sendDragMessages(waiting) })
	select {
	case <-waiting.Done():
		return true
	case <-o.newWorld:
		return false
	}
}

// draw runs with the overlay's mutex held, so the numbers are in the stances' order.
func (o *overlay) draw(shown view, mode tab.OverlayMode) cdp.Pending {
	id := o.world.Load()
	encoded, err := cdp.Encode(update{o.lastUpdate.Add(1), shown, mode})
	if id == nil || err != nil {
		return nil
	}
	return cdp.Start(o.page.Tab.Session(), runtime.Evaluate, runtime.EvaluateParams{
		Expression: "pill.draw(" + string(encoded) + ")", UniqueContextID: *id, Silent: new(true), DisableBreaks: new(true),
	})
}
