package tab

import (
	"context"
	"maps"
	"slices"
	"time"

	"cdmcp-mux/internal/base/safe"
	"cdmcp-mux/internal/tab/isolatedworld"
)

// searchRound is how long a frame is watched before it is searched for closed shadow roots again.
const searchRound = 500 * time.Millisecond

// AwaitText returns the first of the texts to appear in any frame, across navigations. It needs no turn.
func (t *Tab) AwaitText(ctx context.Context, texts []string, visible bool) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	found := make(chan string, 1)
	watch := func(f *frame) {
		for ctx.Err() == nil && read(t, func() bool { return t.frames[f.id] != nil && !f.inViewer() }) {
			text, err := inDocument(ctx, t, f, func(doc *document) (*string, error) { return t.search(ctx, doc, texts, visible) })
			if text != nil {
				select {
				case found <- *text:
					cancel()
				default:
				}
			}
			if err != nil { // the frame is between two documents, so retry after the next event
				_ = within(ctx, searchRound, t.nextEvent)
			}
		}
	}
	watched := map[*frame]bool{}
	err := t.await(ctx, func() bool {
		maps.DeleteFunc(watched, func(f *frame, _ bool) bool { return t.frames[f.id] != f })
		for _, f := range t.frames {
			if !watched[f] && len(watched) < maxFrames {
				watched[f] = true
				safe.Go(func() { watch(f) })
			}
		}
		return false
	})
	select {
	case text := <-found:
		return text, nil
	default:
		return "", err
	}
}

// search watches a document for one round. It returns nil if none of the texts appears.
func (t *Tab) search(ctx context.Context, doc *document, texts []string, visible bool) (*string, error) {
	kind := isolatedworld.Start[bool](doc.world, "isPDF")
	defer kind.Drop()
	if err := doc.findClosedRoots(ctx); err != nil {
		return nil, err
	}
	isPDF, err := kind.Wait(ctx)
	if err != nil {
		return nil, err
	}
	if isPDF {
		round, cancel := context.WithTimeout(ctx, searchRound)
		defer cancel()
		if text := t.findInPDF(round, doc, texts); text != nil {
			return text, nil
		}
	}
	return isolatedworld.Call[*string](ctx, doc.world, "awaitText", map[string]any{"texts": texts, "visible": visible}, searchRound.Milliseconds())
}

func (t *Tab) nextEvent(ctx context.Context) error {
	asked := 0
	return t.await(ctx, func() bool {
		asked++
		return asked > 1
	})
}

// AwaitLoad waits, up to navigationTimeout, for a navigation that no action has caused.
func (t *Tab) AwaitLoad(ctx context.Context) error {
	return within(ctx, navigationTimeout, func(ctx context.Context) error {
		return t.await(ctx, func() bool { return t.dialog != nil || t.main.pending == "" && !t.main.loading })
	})
}

// ShowsText reports whether one of the texts is visible in any frame. It needs no turn.
func (t *Tab) ShowsText(ctx context.Context, texts []string) (bool, error) {
	for _, f := range read(t, func() []*frame { return slices.Collect(maps.Values(t.frames)) }) {
		ctx, cancel := context.WithTimeout(ctx, frameTimeout)
		found, err := inDocument(ctx, t, f, func(doc *document) (*string, error) {
			return isolatedworld.Call[*string](ctx, doc.world, "findText", map[string]any{"texts": texts, "visible": true})
		})
		cancel()
		if found != nil || err != nil && f == t.main { // a frame that cannot be read shows nothing to the agent either
			return found != nil, err
		}
	}
	return false, nil
}
