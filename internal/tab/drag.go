package tab

import (
	"cmp"
	"context"
	"errors"
	"time"

	cdptypes "github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
)

const (
	maxDragHold   = 350 * time.Millisecond // pages take half a second for a long press, which opens a menu
	dragOvershoot = 3                      // in CSS pixels
)

// Drag presses on one element and releases on another. Both HTML drag and drop and pointer-driven widgets follow it.
func (t *Tab) Drag(ctx context.Context, fromUID, toUID string) (*Outcome, error) {
	from, errFrom := t.element(fromUID)
	to, errTo := t.element(toUID)
	if errFrom != nil || errTo != nil {
		return nil, errors.Join(errFrom, errTo)
	}
	return t.act(ctx, func(ctx context.Context, a *action) error {
		if _, _, err := a.actionPoint(ctx, to, "drop"); err != nil { // check the drop target first, so that a drag is not started in vain
			return err
		}
		dropTarget := a.hit
		start, _, err := a.actionPoint(ctx, from, "drag")
		if err != nil {
			return err
		}
		a.hit += ", onto " + dropTarget
		// Otherwise Chrome starts a native drag, which CDP cannot control.
		cdp.Post(t.session, input.SetInterceptDrags, input.SetInterceptDragsParams{Enabled: true})
		defer cdp.Post(t.session, input.SetInterceptDrags, input.SetInterceptDragsParams{})
		end, err := a.dragTo(ctx, start, to)
		release := t.mouse(input.DispatchMouseEventTypeMouseReleased, end, 1)
		if err != nil {
			cdp.Post(t.session, input.CancelDragging, cdptypes.Empty{})
			release.Drop()
			return err
		}
		return release.Err(ctx)
	})
}

// dragTo presses at the start and moves onto the element, in the small steps that drag libraries expect.
func (a *action) dragTo(ctx context.Context, start Point, to element) (end Point, err error) {
	t := a.tab
	const moved = input.DispatchMouseEventTypeMouseMoved
	end = start
	if err := cdp.All(ctx, t.mouse(moved, start, 0), t.mouse(input.DispatchMouseEventTypeMousePressed, start, 1)); err != nil {
		return end, err
	}
	// Some lists start a timer at the press, and give up the drag if the pointer moves before it fires.
	if err := a.settleDocuments(ctx, a.watched, maxDragHold); err != nil {
		return end, err
	}
	// An HTML drag must begin before we scroll its source away.
	if err := t.mouse(moved, Point{start.X + 6, start.Y + 6}, 1).Err(ctx); err != nil {
		return end, err
	}
	if end, err = step[Point](ctx, to.doc, "dropPoint", to.id); err != nil {
		return start, err
	}
	if err := t.throughFrames(ctx, to.doc, "pointThroughFrame", &end, func(outer placeInParent) { end = outer.Point }); err != nil {
		return start, err
	}
	const steps = 6
	data := func() *input.DragData { return a.drag }
	for i := 1.0; i <= steps && read(t, data) == nil; i++ {
		if err := t.mouse(moved, Point{start.X + (end.X-start.X)*i/steps, start.Y + (end.Y-start.Y)*i/steps}, 1).Err(ctx); err != nil {
			return end, err
		}
	}
	dragged := read(t, data)
	if dragged == nil {
		// A list makes room only once the pointer is past an item's middle. The last move is repeated, because some widgets use the position of the previous one.
		beyond := Point{end.X + dragOvershoot*float64(cmp.Compare(end.X, start.X)), end.Y + dragOvershoot*float64(cmp.Compare(end.Y, start.Y))}
		for _, at := range []Point{beyond, end, end} {
			if err := t.mouse(moved, at, 1).Err(ctx); err != nil {
				return end, err
			}
		}
		_, err := isolatedworld.Call[struct{}](ctx, to.doc.world, "waitForDragPoll")
		return end, err
	}
	for _, kind := range []input.DispatchDragEventType{input.DispatchDragEventTypeDragEnter, input.DispatchDragEventTypeDragOver, input.DispatchDragEventTypeDrop} {
		if err := cdp.Do(ctx, t.session, input.DispatchDragEvent, input.DispatchDragEventParams{Type: kind, X: end.X, Y: end.Y, Data: dragged}); err != nil {
			return end, err
		}
	}
	return end, nil
}
