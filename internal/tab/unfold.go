package tab

import (
	"context"

	"cdmcp-mux/internal/tab/isolatedworld"
)

// unfold makes scrollers show all that the shot asks for, until fold is called. It returns what stays hidden.
func (t *Tab) unfold(ctx context.Context, shot Shot) (missing []string, fold func(), err error) {
	var doc *document
	switch {
	case shot.UID != "":
		var e element
		if e, err = t.element(shot.UID); err == nil {
			doc = e.doc
			missing, err = unfoldAround(ctx, e)
		}
	case shot.FullPage:
		missing, err = inDocument(ctx, t, t.main, func(main *document) ([]string, error) {
			doc = main
			missing, err := isolatedworld.Call[[]string](ctx, doc.world, "unfoldPage")
			return append(missing, t.missingFromFrame(ctx, doc)...), err
		})
	}
	return missing, func() {
		if doc != nil { // it runs before any later command, so there is no need to wait
			isolatedworld.Start[struct{}](doc.world, "foldPage").Drop()
		}
	}, err
}

func unfoldAround(ctx context.Context, e element) (missing []string, err error) {
	blank, err := step[[]string](ctx, e.doc, "unfoldAround", e.id)
	if err == nil {
		missing, err = step[[]string](ctx, e.doc, "missingFromElement", e.id)
	}
	if isolatedworld.Gone(err) {
		err = errDocumentGone
	}
	return append(blank, missing...), err
}

// missingFromFrame asks the frame that scrolls in the page's stead, if there is one, how much it hides.
func (t *Tab) missingFromFrame(ctx context.Context, main *document) []string {
	ctx, cancel := context.WithTimeout(ctx, 2*remoteTimeout)
	defer cancel()
	f, err := t.childFrame(ctx, main, "frameToScroll", "down")
	if err != nil || f == nil {
		return nil
	}
	missing, err := inDocument(ctx, t, f, func(doc *document) ([]string, error) {
		return isolatedworld.Call[[]string](ctx, doc.world, "missingFromFrame")
	})
	if err != nil {
		return []string{"whatever scrolls inside the page's frame"}
	}
	return missing
}
