package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// maxChangedText shortens a long text or value, so that one line does not use up a summary.
	maxChangedText = 160
	maxGoneListed  = 4
	maxMenuLines   = 12
	// leadingRecords is how many rows of a list are as important as the lines around it.
	leadingRecords = 5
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
func (v *View) Filled(uid int) {
	if v.filled == nil {
		v.filled = map[int]bool{}
	}
	v.filled[uid] = true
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

func (v *View) compare(was, now []entry) Changes {
	changes := Changes{now: now, changed: map[*Node]bool{}}
	old, stays := map[int]*Node{}, map[int]bool{}
	for _, e := range now {
		stays[e.UID] = true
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
	v.filled = nil
	return changes
}

// Summary prints the changes in at most maxBytes: "+ " before a new or changed line, "- " before one that has gone, and
// spaces before an unchanged one that says where a change is. If not all fit, it keeps the outline and counts the rest.
func (c Changes) Summary(style Style, maxBytes int, howToSeeMore string) []string {
	gone := c.goneLines()
	const roomForCount = 60
	room := maxBytes - roomForCount - len(howToSeeMore)
	for _, line := range gone {
		room -= len(line) + 1
	}
	parents, subjects := map[*Node]*Node{}, subjectsOf(c.now)
	for _, e := range c.now {
		parents[e.Node] = e.parent
	}
	const roomForIndent = 4
	printed, left := map[*Node]string{}, 0
	important, menus := c.byImportance(parents)
	left += max(0, len(menus)-maxMenuLines)
	for _, n := range append(important, menus[:min(len(menus), maxMenuLines)]...) {
		lines, size := map[*Node]string{}, 0
		add := func(n *Node) {
			if _, isListed := parents[n]; isListed && printed[n] == "" && lines[n] == "" {
				lines[n] = n.brief(style)
				size += len(lines[n]) + len("+ \n") + roomForIndent
			}
		}
		if room > 0 {
			add(n)
			add(subjects[n])
			for outer := parents[n]; outer != nil; outer = parents[outer] {
				if c.changed[outer] || outer.Role == "dialog" || outer.Role == "alertdialog" || outer.isRecord() && outer.Name != "" {
					add(outer)
				}
			}
		}
		if room <= 0 || size > room {
			room, left = min(room, 0), left+1
			continue
		}
		room -= size
		for n, line := range lines {
			printed[n] = line
		}
	}
	summary := gone
	for _, e := range c.now {
		if line := printed[e.Node]; line != "" {
			depth := 0
			for outer := e.parent; outer != nil && depth < roomForIndent; outer = parents[outer] {
				if printed[outer] != "" && outer.Role != "RootWebArea" {
					depth++
				}
			}
			summary = append(summary, map[bool]string{true: "+ ", false: "  "}[c.changed[e.Node]]+strings.Repeat(" ", depth)+line)
		}
	}
	if left > 0 {
		summary = append(summary, fmt.Sprintf("Left out: %d more changed lines. %s", left, howToSeeMore))
	}
	return summary
}

// byImportance orders the changed lines: the outline, then the content, then a list's later rows. A new page's menus come apart.
func (c Changes) byImportance(parents map[*Node]*Node) (lines, menus []*Node) {
	const outline, content, laterRow, menu = 0, 1, 2, 3
	ranks, rows, lastCard := map[*Node]int{}, map[*Node]int{}, 0
	for _, e := range c.now {
		rank := max(ranks[e.parent], content)
		startsRow := e.isRecord() || e.Role == "option" || e.Card != 0 && e.Card != lastCard
		if lastCard = e.Card; startsRow && c.changed[e.Node] {
			rows[e.parent]++
		}
		if (startsRow || e.Card != 0) && rows[e.parent] > leadingRecords {
			rank = max(rank, laterRow)
		}
		if c.isNew && slices.Contains([]string{"navigation", "banner", "contentinfo", "complementary"}, e.Role) {
			rank = menu
		}
		if ranks[e.Node] = rank; rank == menu {
			menus = append(menus, e.Node)
		} else if c.changed[e.Node] {
			lines = append(lines, e.Node)
		}
	}
	headings := 0
	for _, n := range lines {
		if n.Role == "heading" {
			headings++
		}
		const leadingHeadings = 10
		if ranks[n] == content && (n.Role == "heading" && headings <= leadingHeadings || n.Role == "RootWebArea" || isMessage(n) || isMessage(parents[n])) {
			ranks[n] = outline
		}
	}
	slices.SortStableFunc(lines, func(a, b *Node) int { return cmp.Compare(ranks[a], ranks[b]) })
	return lines, menus
}

func isMessage(n *Node) bool {
	return n != nil && slices.Contains([]string{"dialog", "alertdialog", "alert", "status"}, n.Role)
}

// goneLines names the outermost lines that have gone, or only counts them if they are many.
func (c Changes) goneLines() (lines []string) {
	isGone, lastCard := map[*Node]bool{}, 0
	for _, e := range c.gone {
		isGone[e.Node] = true
		if isGone[e.parent] || e.Card != 0 && e.Card == lastCard {
			continue
		}
		lastCard = e.Card
		if lines = append(lines, "- "+strings.TrimSpace(e.Role+" "+Quote(clip(e.firstName(), maxCaption)))); len(lines) > maxGoneListed {
			return []string{fmt.Sprintf("- %d lines have gone", len(c.gone))}
		}
	}
	return lines
}

// brief prints the node alone on one short line, with its uid.
func (n *Node) brief(style Style) string {
	short := n.with(nil)
	short.Fragment, short.Name, short.Attributes = false, clip(n.Name, maxChangedText), map[string]string{}
	for name, value := range n.Attributes {
		if !isFocus(name) {
			short.Attributes[name] = clip(value, maxChangedText)
		}
	}
	return short.lines(style)[0]
}

func clip(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length]) + "…"
	}
	return text
}

// subjectsOf maps each line in a row or card to the first line there that says which record it is.
func subjectsOf(entries []entry) map[*Node]*Node {
	type record struct {
		row  *Node
		card int
	}
	records, first := map[*Node]record{}, map[record]*Node{}
	for _, e := range entries {
		r := records[e.parent]
		if e.Card != 0 && r.card != e.Card {
			r = record{card: e.Card}
		}
		if e.isRecord() {
			r = record{row: e.Node, card: e.Card}
		}
		if records[e.Node] = r; r == (record{}) {
			continue
		}
		if isWordy := strings.ContainsFunc(e.Name, isWordPart); first[r] == nil && isWordy && (!e.Control || e.Role == "link" || e.Role == "generic") && len([]rune(e.Name)) > 2 {
			first[r] = e.Node
		}
	}
	subjects := map[*Node]*Node{}
	for n, r := range records {
		if first[r] != nil {
			subjects[n] = first[r]
		}
	}
	return subjects
}
