package tab

import "context"

// Scroll says what to scroll, and how far.
type Scroll struct {
	UID       string `json:"-"` // "" for the page's main scroller
	Direction string `json:"direction"`
	Amount    int    `json:"amount"` // in CSS pixels; 0 for most of the scroller's size
}

// Scrolled is a scroll container's position after a scroll.
type Scrolled struct {
	Scroller string `json:"scroller"`
	Position int    `json:"position"`
	Range    int    `json:"range"`
}

// Scroll moves the scroller around an element, or the one that fills most of the page.
func (t *Tab) Scroll(ctx context.Context, scroll Scroll) (scrolled Scrolled, outcome *Outcome, err error) {
	outcome, err = t.act(ctx, func(ctx context.Context, a *action) error {
		e, err := t.scrollOrigin(ctx, scroll)
		if err != nil {
			return err
		}
		request := struct {
			Scroll
			ID int `json:"id"`
		}{scroll, e.id}
		if scrolled, err = step[Scrolled](ctx, e.doc, "scrollPage", request); err != nil {
			return err
		}
		a.watch(e.doc)
		a.recheck = false
		return nil
	})
	return scrolled, outcome, err
}

// scrollOrigin is the element named, or else the document that fills the page, as an element with the id 0.
func (t *Tab) scrollOrigin(ctx context.Context, scroll Scroll) (origin element, err error) {
	if scroll.UID != "" {
		return t.element(scroll.UID)
	}
	for f := t.main; f != nil && err == nil; {
		f, err = inDocument(ctx, t, f, func(doc *document) (*frame, error) {
			origin.doc = doc
			return t.childFrame(ctx, doc, "frameToScroll", scroll.Direction)
		})
	}
	return origin, err
}
