package overlay

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/runtime"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab"
)

// drawing is one state of a pill. The mirror of PillDrawing in pill.js.
type drawing struct {
	Number int64      `json:"number"`
	View   view       `json:"view"`
	Stance tab.Stance `json:"stance"`
}

// keepDrawn has one drawing and one letter on their way to a document at most, so nothing piles up before a frozen page.
func (p *pill) keepDrawn(life context.Context) {
	changes, stop := p.session.Oversight.Watch()
	defer stop()
	for beats := time.Tick(heartbeat); life.Err() == nil; {
		shown := p.view()
		drawn := p.page.Tab.DrawOverlay(func(stance tab.Stance) cdp.Pending { return p.draw(shown, stance) })
		if drawn != nil && !p.awaitDrawing(life, drawn) {
			continue
		}
		select {
		case <-changes:
		case <-beats:
		case <-p.newWorld:
		case <-life.Done():
		}
	}
}

// awaitDrawing returns false if a new document has come meanwhile.
func (p *pill) awaitDrawing(life context.Context, drawn cdp.Pending) bool {
	waiting, stop := context.WithCancel(life)
	defer stop()
	safe.Go(func() {
		defer stop()
		_ = drawn.Err(waiting) // the next heartbeat tries again
	})
	safe.Go(func() { p.writeLetters(waiting) })
	select {
	case <-waiting.Done():
		return true
	case <-p.newWorld:
		return false
	}
}

// draw runs with the overlay's mutex held, so the numbers are in the stances' order.
func (p *pill) draw(shown view, stance tab.Stance) cdp.Pending {
	id := p.world.Load()
	encoded, err := cdp.Encode(drawing{p.drawings.Add(1), shown, stance})
	if id == nil || err != nil {
		return nil
	}
	return cdp.Start(p.page.Tab.Session(), runtime.Evaluate, runtime.EvaluateParams{
		Expression: "pill.draw(" + string(encoded) + ")", UniqueContextID: *id, Silent: new(true), DisableBreaks: new(true),
	})
}
