package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Diff lists the removed ("- ") and added ("+ ") lines, in reading order and without indentation. A changed or moved line appears as both.
// It goes by content: neither a redrawn line nor a move of the focus is a change.
func Diff(before, after *Node, style Style) []string {
	var changes []string
	report := func(prefix string, entries []entry) {
		for _, e := range entries {
			alone := e.with(nil)
			alone.Fragment = false // shown outside its paragraph, it needs its uid
			for _, line := range alone.lines(style) {
				changes = append(changes, prefix+line)
			}
		}
	}
	for _, h := range differences(flatten(before), flatten(after)) {
		report("- ", h.removed)
		report("+ ", h.added)
	}
	return changes
}

type entry struct {
	*Node
	parent *Node
}

func flatten(root *Node) []entry {
	var entries []entry
	var add func(n, parent *Node)
	add = func(n, parent *Node) {
		entries = append(entries, entry{n, parent})
		for _, child := range n.Children {
			add(child, n)
		}
	}
	add(root, nil)
	return entries
}

// hunk is what differs between two unchanged lines.
type hunk struct{ removed, added []entry }

// match is a line's index in each snapshot.
type match struct{ was, now int }

func differences(was, now []entry) (hunks []hunk) {
	next := match{}
	for _, m := range append(unmoved(was, now), match{len(was), len(now)}) {
		if h := withoutRedrawn(was[next.was:m.was], now[next.now:m.now]); len(h.removed)+len(h.added) > 0 {
			hunks = append(hunks, h)
		}
		next = match{m.was + 1, m.now + 1}
	}
	return hunks
}

// withoutRedrawn drops the lines that both sides have, under different uids. A line that keeps its uid has changed or moved.
func withoutRedrawn(was, now []entry) (h hunk) {
	if len(was) == 0 || len(now) == 0 {
		return hunk{slices.Clone(was), now}
	}
	unmatched := map[string][]int{}
	for i, e := range was {
		content := e.content()
		unmatched[content] = append(unmatched[content], i)
	}
	matched, last := map[int]bool{}, -1
	for _, e := range now {
		places := unmatched[e.content()]
		// A line is not matched across many others, which would hide a change of order or make the rest look moved.
		n, _ := slices.BinarySearch(places, last+1)
		if n == len(places) || places[n]-last > max(len(was)-len(now), 0)+maxSkipped || was[places[n]].UID == e.UID {
			h.added = append(h.added, e)
			continue
		}
		last, matched[places[n]] = places[n], true
	}
	for i, e := range was {
		if !matched[i] {
			h.removed = append(h.removed, e)
		}
	}
	return h
}

const maxSkipped = 8

// content is a line without its uid and its focus. A row or another line without a name goes by its first text.
func (n *Node) content() string {
	attributes := maps.Clone(n.Attributes)
	maps.DeleteFunc(attributes, func(name, _ string) bool { return isFocus(name) })
	return fmt.Sprint(n.Role, "\n", n.firstName(), "\n", attributes)
}

func (n *Node) firstName() string {
	name := n.Name
	for i := 0; name == "" && i < len(n.Children); i++ {
		name = n.Children[i].firstName()
	}
	return name
}

func isFocus(attribute string) bool { return attribute == "focused" || attribute == "focusable" }

// sameExcept compares two lines but for their focus and these attributes.
func sameExcept(a, b *Node, ignored ...string) bool {
	covers := func(a, b *Node) bool {
		for name, value := range a.Attributes {
			if other, ok := b.Attributes[name]; (!ok || other != value) && !isFocus(name) && !slices.Contains(ignored, name) {
				return false
			}
		}
		return true
	}
	return a.Role == b.Role && a.Name == b.Name && covers(a, b) && covers(b, a)
}

// hasMoved reports whether a line is now under another line, and not just a redrawn one, as a card is after a move to the next column.
func hasMoved(was, now entry) bool {
	return was.parent != nil && now.parent != nil && was.parent.UID != now.parent.UID && (was.parent.Role != now.parent.Role || was.parent.Name != now.parent.Name)
}

// lineKey identifies a line in both snapshots. Lines that are no elements, such as a PDF's, share a uid.
type lineKey struct{ uid, nth int }

func keysOf(entries []entry) []lineKey {
	keys, uses := make([]lineKey, len(entries)), map[int]int{}
	for i, e := range entries {
		keys[i] = lineKey{e.UID, uses[e.UID]}
		uses[e.UID]++
	}
	return keys
}

// unmoved returns the longest common subsequence of unchanged lines.
func unmoved(was, now []entry) []match {
	places := make(map[lineKey]int, len(was))
	for i, key := range keysOf(was) {
		places[key] = i
	}
	type link struct {
		match
		previous *link
	}
	var ends []*link // ends[n] is the end of the best subsequence of n+1 lines so far
	for i, key := range keysOf(now) {
		place, known := places[key]
		if !known || !sameExcept(was[place].Node, now[i].Node) || hasMoved(was[place], now[i]) {
			continue
		}
		n, _ := slices.BinarySearchFunc(ends, place, func(end *link, place int) int { return cmp.Compare(end.was, place) })
		end := &link{match: match{place, i}}
		if n > 0 {
			end.previous = ends[n-1]
		}
		if n == len(ends) {
			ends = append(ends, nil)
		}
		ends[n] = end
	}
	series := make([]match, len(ends))
	if len(ends) > 0 {
		for n, end := len(ends)-1, ends[len(ends)-1]; end != nil; n, end = n-1, end.previous {
			series[n] = end.match
		}
	}
	return series
}
