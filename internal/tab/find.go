package tab

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"cdmcp-mux/internal/base/text"
	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/tab/snapshot"
)

const maxMatchesListed = 8

// Search is a target that is not a uid, or any target within another.
type Search struct {
	// Target may be empty if Within is not. It then means that row, card or dialog itself.
	Target, Within string
	WantsField     bool
}

// NotFound means that nothing on the page matches a search, or not yet.
type NotFound struct {
	what    string
	similar []string
}

func (e NotFound) Error() string {
	if len(e.similar) > 0 {
		return fmt.Sprintf("the page has no %s. It has %s. Use one of these, or take a snapshot", e.what, strings.Join(e.similar, ", "))
	}
	return fmt.Sprintf("the page has no %s. Take a snapshot to see what it has", e.what)
}

// Find returns the uid of the one element that matches.
func (t *Tab) Find(ctx context.Context, search Search) (string, error) {
	uids, err := t.FindAll(ctx, search)
	if err != nil {
		return "", err
	}
	if len(uids) == 1 {
		return uids[0], nil
	}
	what := search.Target
	if what == "" {
		what = search.Within
	}
	return "", fmt.Errorf("%d elements are %s: %s. Use one's uid, or add #1 for the first", len(uids), quoteText(what), strings.Join(t.describeAll(ctx, uids), ", "))
}

// FindAll returns the uids of the visible elements that match, or NotFound.
func (t *Tab) FindAll(ctx context.Context, search Search) (found []string, _ error) {
	root, err := t.PeekSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if len(found) == 1 && !t.view.IsOf(root.UID) { // the changes of the action that follows are told from here
			t.SetView(root)
		}
	}()
	f := finder{tab: t, root: root}
	search.Target, search.Within = f.restoreQuotes(search.Target), f.restoreQuotes(search.Within)
	anchors := [][]*snapshot.Node{nil}
	if search.Within != "" {
		if anchors, err = f.match(ctx, search.Within); err != nil {
			return nil, err
		}
		if _, nth := parseLocator(search.Within); nth > 0 {
			anchors = [][]*snapshot.Node{pick(anchors[0], nth)}
		}
	}
	if search.Target == "" {
		return f.recordsOf(ctx, search.Within, snapshot.Preferred(anchors[0], false))
	}
	tiers, err := f.match(ctx, search.Target)
	if err != nil {
		return nil, err
	}
	locator, nth := parseLocator(search.Target)
	for _, around := range anchors {
		for _, matches := range tiers {
			if search.Within != "" {
				if matches, err = f.narrow(ctx, matches, search.Within, around); err != nil {
					return nil, err
				}
			}
			if preferred := snapshot.Preferred(matches, search.WantsField); nth == 0 || !locator.HasName && (len(preferred) >= nth || len(preferred) == 0) { // a role and name count as TargetOf does
				matches = preferred
			}
			if nth == 0 && !search.WantsField {
				matches = snapshot.PreferClickable(root, matches)
			}
			if matches = pick(matches, nth); len(matches) > 0 && search.WantsField && locator.Text != "" {
				matches, err = f.fieldsBeside(ctx, search.Target, matches)
			}
			if len(matches) > 0 || err != nil {
				return uidsOf(matches), err
			}
		}
	}
	if search.Within == "" {
		return nil, NotFound{quoteText(search.Target), t.describeAll(ctx, uidsOf(tiers[0]))}
	}
	return nil, NotFound{quoteText(search.Target) + " in " + quoteText(search.Within), t.describeAll(ctx, uidsOf(tiers[0]))}
}

// parseLocator is for a target that has been checked. A uid gives the zero Locator.
func parseLocator(target string) (_ snapshot.Locator, nth int) {
	if IsUID(target) {
		return snapshot.Locator{}, 0
	}
	locator, _ := snapshot.ParseLocator(target)
	return locator, locator.Nth
}

// quoteText shows a target in an error, with quotes around a bare text.
func quoteText(target string) string {
	if locator, _ := parseLocator(target); locator.Text != "" && !strings.HasPrefix(locator.String(), `"`) {
		return snapshot.Quote(text.Cut(locator.Text, 200, "…"))
	}
	return text.Cut(target, 200, "…")
}

func pick(matches []*snapshot.Node, nth int) []*snapshot.Node {
	if nth == 0 {
		return matches
	}
	return matches[min(nth-1, len(matches)):min(nth, len(matches))]
}

func uidsOf(lines []*snapshot.Node) (uids []string) {
	for _, line := range lines {
		uids = append(uids, fmt.Sprint("e", line.UID))
	}
	return uids
}

// describeAll lists the first elements, each with its uid and the row or card that it is in.
func (t *Tab) describeAll(ctx context.Context, uids []string) (described []string) {
	for _, uid := range uids[:min(len(uids), maxMatchesListed)] {
		if e, err := t.element(uid); err == nil {
			context, _ := step[string](ctx, e.doc, "describeInContext", e.id) // the uid alone is of use too
			described = append(described, strings.TrimSpace(uid+" "+context))
		}
	}
	if more := len(uids) - maxMatchesListed; more > 0 {
		described = append(described, fmt.Sprintf("and %d more", more))
	}
	return described
}

// finder searches one snapshot.
type finder struct {
	tab  *Tab
	root *snapshot.Node
}

// restoreQuotes prefers the text as it is written, so that a page's own "Order #2" stays a text.
func (f finder) restoreQuotes(target string) string {
	written, _ := parseLocator(target)
	quoted := written.WithQuotes()
	if quoted == "" || len(written.Tiers(f.root)) > 0 {
		return target
	}
	locator, nth := parseLocator(quoted)
	if tiers := locator.Tiers(f.root); len(tiers) == 0 || nth > 0 && !locator.HasName && len(tiers[0]) < max(nth, 2) {
		return target
	}
	return quoted
}

// match returns at least one group of matches, the most exact first.
func (f finder) match(ctx context.Context, target string) ([][]*snapshot.Node, error) {
	if number, ok := parseUID(target); ok {
		if _, err := f.tab.element(target); err != nil {
			return nil, err
		}
		return [][]*snapshot.Node{f.linesOf([]int{number})}, nil
	}
	locator, err := snapshot.ParseLocator(target)
	if err != nil {
		return nil, fmt.Errorf("%s %w", target, err)
	}
	tiers := locator.Tiers(f.root)
	if locator.CSS != "" {
		var uids []int
		for _, doc := range f.documents() {
			found, err := f.tab.newUIDs(ctx, doc, func() ([]int, error) { return step[[]int](ctx, doc, "matchSelector", locator.CSS) })
			if err != nil && !isolatedworld.Gone(err) {
				return nil, err
			}
			uids = append(uids, found...)
		}
		if len(uids) > 0 {
			tiers = append(tiers, f.linesOf(uids))
		}
	}
	if len(tiers) == 0 && locator.Role == "dialog" && locator.Name == "" { // it may have no role
		if e, err := f.tab.element(fmt.Sprint("e", f.root.UID)); err == nil {
			if uids, _ := f.tab.newUIDs(ctx, e.doc, func() ([]int, error) { return isolatedworld.Call[[]int](ctx, e.doc.world, "dialogWithoutRole") }); len(uids) > 0 {
				tiers = append(tiers, []*snapshot.Node{{UID: uids[0], Role: "dialog"}})
			}
		}
	}
	if len(tiers) == 0 {
		similar := locator.Similar(f.root)
		return nil, NotFound{quoteText(target), f.tab.describeAll(ctx, uidsOf(similar[:min(len(similar), maxMatchesListed/2)]))}
	}
	return tiers, nil
}

// documents returns those that the snapshot has read, in its order.
func (f finder) documents() (docs []*document) {
	f.root.Walk(func(n *snapshot.Node) {
		if n.Role != "RootWebArea" {
			return
		}
		if e, err := f.tab.element(fmt.Sprint("e", n.UID)); err == nil {
			docs = append(docs, e.doc)
		}
	})
	return docs
}

// linesOf returns the line of each uid, or an empty one for an element that has none.
func (f finder) linesOf(uids []int) (lines []*snapshot.Node) {
	for _, uid := range uids {
		lines = append(lines, &snapshot.Node{UID: uid})
	}
	f.root.Walk(func(n *snapshot.Node) {
		if i := slices.Index(uids, n.UID); i >= 0 && lines[i].Role+lines[i].Name == "" {
			lines[i] = n
		}
	})
	return lines
}

// newUIDs runs a script that may give ids to elements without a line, and returns their uids.
func (t *Tab) newUIDs(ctx context.Context, doc *document, script func() ([]int, error)) (uids []int, err error) {
	err = doc.walks.Do(ctx, func() error {
		ids, err := script()
		doc.snapshot.NoteIDs(ids)
		t.allotUIDs(doc)
		for _, id := range ids {
			uids = append(uids, doc.uid(id))
		}
		return err
	})
	return uids, err
}

// isScope reports whether an anchor is a container that the agent has named, rather than a text that leads to one.
func isScope(within string, anchor *snapshot.Node) bool {
	locator, _ := parseLocator(within)
	return locator.CSS != "" || locator.Text == "" && len(anchor.Children) > 0 && anchor.Role != "heading" && !anchor.Control || snapshot.IsLandmark(anchor.Role)
}

// narrow returns the matches that are in an anchor, or in its row, card or dialog.
func (f finder) narrow(ctx context.Context, matches []*snapshot.Node, within string, anchors []*snapshot.Node) ([]*snapshot.Node, error) {
	type anchorInPage struct {
		ID      int  `json:"id"`
		IsScope bool `json:"isScope"`
	}
	const maxAnchors = 50
	inside, byDocument := map[int]bool{}, map[*document][]anchorInPage{}
	for _, anchor := range anchors[:min(len(anchors), maxAnchors)] {
		if isScope(within, anchor) { // the tree also reaches into frames
			anchor.Walk(func(n *snapshot.Node) { inside[n.UID] = inside[n.UID] || n != anchor })
		}
		if e, err := f.tab.element(fmt.Sprint("e", anchor.UID)); err == nil {
			byDocument[e.doc] = append(byDocument[e.doc], anchorInPage{e.id, isScope(within, anchor)})
		}
	}
	for doc, anchors := range byDocument {
		candidates := []int{}
		for _, uid := range uidsOf(matches) {
			if e, err := f.tab.element(uid); err == nil && e.doc == doc {
				candidates = append(candidates, e.id)
			}
		}
		ids, err := step[[]int](ctx, doc, "narrowToAnchors", anchors, candidates)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			inside[doc.uid(id)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(matches), func(n *snapshot.Node) bool { return !inside[n.UID] }), nil
}

// fieldsBeside takes matches that are plain text for labels, and returns the controls that are nearest to them.
func (f finder) fieldsBeside(ctx context.Context, label string, matches []*snapshot.Node) ([]*snapshot.Node, error) {
	if matches[0].Control {
		return matches, nil
	}
	var controls []*snapshot.Node
	f.root.Walk(func(n *snapshot.Node) {
		if n.Control && n.Role != "link" && n.Role != "option" {
			controls = append(controls, n)
		}
	})
	beside, err := f.narrow(ctx, controls, label, matches)
	const maxPerLabel = 3 // with more, the text is not their label
	if len(beside) == 0 || len(beside) > maxPerLabel {
		return matches, err
	}
	return snapshot.Preferred(beside, true), err
}

// recordsOf returns the anchors that are containers, and the row, card or dialog around each of the others.
func (f finder) recordsOf(ctx context.Context, within string, anchors []*snapshot.Node) (uids []string, _ error) {
	for _, anchor := range anchors {
		uid := fmt.Sprint("e", anchor.UID)
		e, err := f.tab.element(uid)
		if err == nil && !isScope(within, anchor) {
			var records []int
			records, err = f.tab.newUIDs(ctx, e.doc, func() ([]int, error) {
				id, err := step[int](ctx, e.doc, "recordOf", e.id)
				return []int{id}, err
			})
			uid = fmt.Sprint("e", append(records, 0)[0])
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(uids, uid) {
			uids = append(uids, uid)
		}
	}
	if len(uids) == 0 {
		return nil, NotFound{what: quoteText(within)}
	}
	return uids, nil
}

// CheckSelector asks the page whether it accepts a CSS selector. A page that cannot be asked is no error.
func (t *Tab) CheckSelector(ctx context.Context, selector string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if doc, err := t.document(ctx, t.main); err == nil {
		if valid, err := isolatedworld.Call[bool](ctx, doc.world, "isSelector", selector); err == nil && !valid {
			return Obstacle("css=" + selector + " is not a valid CSS selector")
		}
	}
	return nil
}
