package snapshot

import (
	"maps"
	"slices"
)

// View is what an agent has last been shown of a page. Its zero value is a page that it has not seen.
type View struct {
	root    *Node   // until entries is needed
	entries []entry // in reading order
	behind  []entry // the page that a modal dialog hides
	filled  map[int]bool
}

// NewView returns the view of an agent that has seen this snapshot.
func NewView(root *Node) View { return View{root: root} }

// IsOf reports whether the view is of the document with this root line.
func (v *View) IsOf(rootUID int) bool { return len(v.lines()) > 0 && v.entries[0].UID == rootUID }

func (v *View) lines() []entry {
	if v.root != nil {
		v.entries, v.root = flatten(v.root), nil
	}
	return v.entries
}

// Filled notes that the agent knows this field's new value, which is therefore no news.
func (v *View) Filled(uid int) { v.expect(uid, true) }

// Set notes that the agent has ticked or chosen something here. Its line is news even if the page has put it back as it was.
func (v *View) Set(uid int) { v.expect(uid, false) }

func (v *View) expect(uid int, isKnown bool) {
	if v.filled == nil {
		v.filled = map[int]bool{}
	}
	v.filled[uid] = isKnown
}

// Misses reports whether the page has a dialog, or another layer in front, that the agent has not been shown.
func (v *View) Misses(root *Node) (misses bool) {
	seen := uidsIn(v.lines())
	root.Walk(func(n *Node) {
		misses = misses || !seen[n.UID] && (n.Front || n.Role == "dialog" || n.Role == "alertdialog")
	})
	return misses
}

// Changes are the differences between two views.
type Changes struct {
	now     []entry
	changed map[*Node]bool
	gone    []entry
	isNew   bool // it is another document
}

// Update moves the view on to a new snapshot of the whole page.
func (v *View) Update(root *Node) Changes {
	was, now := v.lines(), flatten(root)
	isNew := !v.IsOf(root.UID)
	var closed []entry
	switch wasModal, isModal := hasModal(was), hasModal(now); {
	case isNew:
		was, v.behind = nil, nil
	case isModal && !wasModal:
		v.behind = was
	case wasModal && !isModal && v.behind != nil:
		closed = slices.DeleteFunc(slices.Clone(was), func(e entry) bool { return !e.has("modal") })
		was, v.behind = v.behind, nil
	}
	changes := v.compare(was, now)
	if changes.gone, changes.isNew = append(closed, changes.gone...), isNew; hasModal(now) && !hasModal(was) {
		changes.gone = nil // it is only hidden
	}
	v.entries = now
	return changes
}

func uidsIn(entries []entry) map[int]bool {
	uids := make(map[int]bool, len(entries))
	for _, e := range entries {
		uids[e.UID] = true
	}
	return uids
}

func hasModal(entries []entry) bool {
	return slices.ContainsFunc(entries, func(e entry) bool { return e.has("modal") })
}

// UpdateRegions replaces some of the view's lines, given by uid, with new snapshots of the parts that they were in.
func (v *View) UpdateRegions(regions []*Node, replaced map[int]bool) Changes {
	var was, now, kept []entry
	at, isReplaced := -1, map[*Node]bool{}
	for _, e := range v.lines() {
		if isReplaced[e.Node] = replaced[e.UID] || isReplaced[e.parent]; !isReplaced[e.Node] {
			kept = append(kept, e)
		} else if was = append(was, e); at < 0 {
			at = len(kept)
		}
	}
	for _, region := range regions {
		lines := flatten(region)
		if region.Name == "" && !region.Control && !region.isRecord() && !IsLandmark(region.Role) || region.has("hidden") { // the page has no line for it
			lines = lines[1:]
			for i := range lines {
				if lines[i].parent == region {
					lines[i].parent = nil
				}
			}
		}
		now = append(now, lines...)
	}
	if at < 0 {
		at = len(kept)
	}
	v.entries = slices.Insert(kept, at, now...)
	return v.compare(was, now)
}

// Saw notes that the agent has been shown this part of the page.
func (v *View) Saw(part *Node) {
	if len(v.lines()) == 0 {
		return
	}
	replaced := map[int]bool{}
	part.Walk(func(n *Node) { replaced[n.UID] = true })
	v.UpdateRegions([]*Node{part}, replaced)
}

func (v *View) compare(was, now []entry) Changes {
	changes := Changes{now: now, changed: map[*Node]bool{}}
	old, stays := map[int]*Node{}, map[int]bool{}
	for _, e := range now {
		stays[e.UID] = true
		if _, isSet := v.filled[e.UID]; isSet { // unless it is in a hunk, it is back at its old value
			changes.changed[e.Node] = true
		}
	}
	hunks := differences(was, now)
	for _, h := range hunks {
		for _, e := range h.removed {
			old[e.UID] = e.Node
		}
	}
	for _, h := range hunks {
		for _, e := range h.added {
			before := old[e.UID]
			changes.changed[e.Node] = !v.filled[e.UID] || before == nil || !sameExcept(before, e.Node, "value", "checked", "placeholder")
		}
		if len(h.added) < len(h.removed) { // otherwise the new lines have taken their place
			changes.gone = append(changes.gone, slices.DeleteFunc(h.removed, func(e entry) bool { return stays[e.UID] })...)
		}
	}
	// A new control among changed lines is news, even if one like it has gone elsewhere.
	known := uidsIn(was)
	for i, e := range now {
		if i > 0 && e.Control && !known[e.UID] && changes.changed[now[i-1].Node] {
			changes.changed[e.Node] = true
		}
	}
	// A menu's highlight moves with each change of view, and is news only by itself.
	isRestyled := func(n *Node) bool {
		return old[n.UID] != nil && old[n.UID].Name == n.Name && !sameExcept(old[n.UID], n) && sameExcept(old[n.UID], n, "bold", "color", "class") && !n.has("hint")
	}
	if restyled := slices.DeleteFunc(slices.Collect(maps.Keys(changes.changed)), func(n *Node) bool { return !isRestyled(n) }); len(changes.changed) > 3*len(restyled) {
		for _, n := range restyled {
			delete(changes.changed, n)
		}
	}
	v.filled = nil
	return changes
}
