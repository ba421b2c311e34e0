package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const (
	// maxChangedText shortens a long text or value, so that one line does not use up a summary.
	maxChangedText = 300
	maxGoneListed  = 4
	maxMenuLines   = 18
	maxIndentation = 4
	// leadingRows and leadingHeadings are how many of each are as important as the lines around them.
	leadingRows, leadingHeadings = 5, 10
)

// Summary prints the changes in compact form, in at most maxBytes: "+ " before a new or changed line, "- " before one that has gone,
// and spaces before the unchanged dialog that a change is in. If not all fit, it keeps the outline and counts the rest.
func (c Changes) Summary(style Style, maxBytes int, howToSeeMore string) []string {
	summary := c.goneLines()
	const roomForCount = 50
	room := maxBytes - roomForCount - len(howToSeeMore) - len(strings.Join(summary, "\n"))
	var tops []*Node
	for _, e := range c.now {
		if e.parent == nil {
			tops = append(tops, e.Node)
		}
	}
	entries := flatten(&Node{Children: compacted(c.changedIn(tops))})[1:]
	parents, printed, depths := map[*Node]*Node{}, map[*Node]string{}, map[*Node]int{}
	for _, e := range entries {
		parents[e.Node] = e.parent
		if depths[e.Node] = min(depths[e.parent]+1, maxIndentation); e.Role == "RootWebArea" {
			depths[e.Node]--
		}
	}
	important, laterRows := c.byImportance(entries)
	size := 0
	for _, e := range entries {
		size += len(e.brief(style)) + len("+ \n") + depths[e.Node]
		if size > room { // a list that must be cut anyway is cut short
			laterRows = nil
			break
		}
	}
	for _, n := range append(important, laterRows...) {
		lines := map[*Node]string{}
		size = 0
		for ; parents[n] != nil && printed[n] == ""; n = parents[n] {
			lines[n] = n.brief(style)
			size += len(lines[n]) + len("+ \n") + depths[n]
		}
		if room -= size; room < 0 {
			break
		}
		for n, line := range lines {
			printed[n] = line
		}
	}
	for _, e := range entries {
		if line := printed[e.Node]; line != "" {
			summary = append(summary, map[bool]string{false: "+ ", true: "  "}[e.isContext]+strings.Repeat(" ", depths[e.parent])+line)
		}
	}
	if left := len(entries) - len(printed); left > 0 {
		summary = append(summary, fmt.Sprintf("Left out: %d more changed lines. %s", left, howToSeeMore))
	}
	return summary
}

// changedIn returns the changed lines among these and below them. A row in which anything has changed keeps all its text.
func (c Changes) changedIn(lines []*Node) (kept []*Node) {
	for _, n := range groupCards(lines) {
		inner := c.changedIn(n.Children)
		if len(inner) == 0 && !c.changed[n] {
			continue
		}
		switch {
		case n.isRow() && folded(n, false) != nil:
			kept = append(kept, c.withoutUnchangedControls(n))
		case c.changed[n] && n.Role == "combobox" && !n.has("expanded") && len(inner) < len(n.Children): // its value says which option has changed
			kept = append(kept, n.with(nil))
		case n.Role == "RootWebArea" && !c.isNew:
			kept = append(kept, inner...)
		case n.Role == "RootWebArea": // the result has its address already
			kept = append(kept, &Node{UID: n.UID, Role: n.Role, Name: n.Name, Children: inner})
		case c.changed[n]:
			kept = append(kept, n.with(inner))
		case isMessage(n):
			dialog := n.with(inner)
			dialog.isContext = true
			kept = append(kept, dialog)
		default:
			kept = append(kept, inner...)
		}
	}
	for i, n := range kept {
		if n.Card != 0 { // or Compact would take what is left of a card for a whole one
			kept[i] = n.with(n.Children)
			kept[i].Card = 0
		}
	}
	return kept
}

func (c Changes) withoutUnchangedControls(n *Node) *Node {
	var kept []*Node
	for _, child := range n.Children {
		switch {
		case !child.Control:
			kept = append(kept, c.withoutUnchangedControls(child))
		case len(c.changedIn([]*Node{child})) > 0:
			kept = append(kept, c.changedIn([]*Node{child})...)
		case child.Role == "link": // often the row's title
			kept = append(kept, &Node{Name: child.firstName()})
		}
	}
	return n.with(kept)
}

// byImportance orders the lines: the outline, then the start of a new page's menus, then the content. A list's later rows come apart.
func (c Changes) byImportance(entries []entry) (lines, laterRows []*Node) {
	const outline, menu, content, laterRow = 0, 1, 2, 3
	ranks, rows, headings, menuLines := map[*Node]int{}, map[*Node]int{}, 0, 0
	for _, e := range entries {
		rank := max(ranks[e.parent], content)
		if e.isFolded || e.isRecord() || e.Role == "option" {
			if rows[e.parent]++; rows[e.parent] > leadingRows {
				rank = max(rank, laterRow)
			}
		}
		if e.Role == "heading" {
			headings++
			rows[e.parent] = 0
		}
		switch {
		case ranks[e.parent] == menu, c.isNew && slices.Contains([]string{"navigation", "banner", "contentinfo", "complementary"}, e.Role):
			rank = menu
			menuLines++
		case e.Role == "heading" && headings <= leadingHeadings, e.Role == "RootWebArea", isMessage(e.Node), (isMessage(e.parent) || e.Front) && rank == content:
			rank = outline
		}
		if ranks[e.Node] = rank; rank == laterRow {
			laterRows = append(laterRows, e.Node)
		} else if rank != menu || menuLines <= maxMenuLines {
			lines = append(lines, e.Node)
		}
	}
	slices.SortStableFunc(lines, func(a, b *Node) int { return cmp.Compare(ranks[a], ranks[b]) })
	return lines, laterRows
}

func isMessage(n *Node) bool {
	return slices.Contains([]string{"dialog", "alertdialog", "alert", "status"}, n.Role)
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

// brief prints the node alone on one short line.
func (n *Node) brief(style Style) string {
	short := n.with(nil)
	short.Name, short.Attributes = clip(n.Name, maxChangedText), map[string]string{}
	for name, value := range n.Attributes {
		short.Attributes[name] = clip(value, maxChangedText)
	}
	return short.lines(style)[0]
}

func clip(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length]) + "…"
	}
	return text
}
