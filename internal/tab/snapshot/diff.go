package snapshot

import (
	"cmp"
	"slices"
)

// Diff lists the removed ("- ") and added ("+ ") lines, in reading order and without indentation. A changed or moved line appears as both.
func Diff(before, after *Node, style Style) []string {
	was, now := flatten(before, style), flatten(after, style)
	var changes []string
	report := func(prefix string, entries []entry) {
		for _, e := range entries {
			for _, line := range e.lines {
				changes = append(changes, prefix+line)
			}
		}
	}
	next := match{}
	for _, m := range append(unmoved(was, now), match{len(was), len(now)}) {
		report("- ", was[next.was:m.was])
		report("+ ", now[next.now:m.now])
		next = match{m.was + 1, m.now + 1}
	}
	return changes
}

type entry struct {
	key    lineKey
	parent int
	lines  []string
}

// lineKey identifies a line in both snapshots. Lines that are no elements, such as a PDF's, share a uid.
type lineKey struct{ uid, nth int }

// match is a line's index in each snapshot.
type match struct{ was, now int }

func flatten(root *Node, style Style) []entry {
	var entries []entry
	uses := map[int]int{}
	var add func(n *Node, parent int)
	add = func(n *Node, parent int) {
		alone := n.with(nil)
		alone.Fragment = false // shown outside its paragraph, it needs its uid
		entries = append(entries, entry{lineKey{n.UID, uses[n.UID]}, parent, alone.lines(style)})
		uses[n.UID]++
		for _, child := range n.Children {
			add(child, n.UID)
		}
	}
	add(root, 0)
	return entries
}

// unmoved returns the longest common subsequence of unchanged lines.
func unmoved(was, now []entry) []match {
	places := make(map[lineKey]int, len(was))
	for i, e := range was {
		places[e.key] = i
	}
	type link struct {
		match
		previous *link
	}
	var ends []*link // ends[n] is the end of the best subsequence of n+1 lines so far
	for i, e := range now {
		place, known := places[e.key]
		if !known || was[place].parent != e.parent || !slices.Equal(was[place].lines, e.lines) {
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
