package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// maxRowParts is the most texts and controls that are folded into one row.
	maxRowParts = 40
	// maxJoinedText keeps paragraphs apart, while labels and their values share a line.
	maxJoinedText    = 200
	maxListedOptions = 300
	// A long list's rows show only the start of each long text.
	longList, maxTextInList = 10, 70
)

// Compact returns a tree with the same content in far fewer bytes: a row or card is one line, controls that each row repeats
// are listed once, and only what can be acted on has a uid. The root is always kept, and is not modified.
func Compact(root *Node) *Node { return trimmed(root, compacted(root.Children)) }

func compacted(lines []*Node) (out []*Node) {
	lines = groupCards(lines)
	isLong := len(slices.DeleteFunc(slices.Clone(lines), func(n *Node) bool { return !n.isRow() })) > longList
	for _, n := range lines {
		var last *Node
		if len(out) > 0 {
			last = out[len(out)-1]
		}
		switch row := folded(n, isLong); {
		case row != nil:
			out = append(out, row)
		case n.isPlainText() && last != nil && last.isPlainText() && !last.isFolded && last.Front == n.Front && len(last.Name)+len(n.Name) < maxJoinedText:
			last.Name += " | " + n.asText(false)
		case n.isPlainText():
			out = append(out, &Node{UID: n.UID, Name: n.asText(false), Fragment: true, Front: n.Front})
		case n.Name == "" && len(n.Attributes) == 0 && !n.Control && !n.isRecord() && !IsLandmark(n.Role) && !n.IsFrame() && len(n.Children) > 0:
			out = append(out, compacted(n.Children)...)
		default:
			out = append(out, trimmed(n, compacted(n.Children)))
		}
	}
	return withoutRepeatedControls(out)
}

func (n *Node) isPlainText() bool { return n.isText() && !n.Control && len(n.Children) == 0 }

// isRow reports whether a line only holds the parts of one item: a row, a card, or a box that takes a click.
func (n *Node) isRow() bool {
	return n.Name == "" && len(n.Children) > 0 && (n.isRecord() || n.isText() || n.Control && !slices.Contains(fieldRoles, n.Role))
}

// groupCards gives each card a line without a role, around its own.
func groupCards(lines []*Node) (grouped []*Node) {
	for start := 0; start < len(lines); {
		end := start + 1
		for end < len(lines) && lines[start].Card != 0 && lines[end].Card == lines[start].Card {
			end++
		}
		if end-start > 1 && end-start < len(lines) {
			grouped = append(grouped, &Node{UID: lines[start].UID, Fragment: true, Front: lines[start].Front, Children: lines[start:end]})
		} else {
			grouped = append(grouped, lines[start:end]...)
		}
		start = end
	}
	return grouped
}

// folded returns a row as one line of text with its controls below it, or nil if that would lose which text goes with which control.
func folded(row *Node, inLongList bool) *Node {
	if !row.isRow() {
		return nil
	}
	var texts []string
	var controls []*Node
	nameless, fits := 0, true
	var collect func(lines []*Node)
	collect = func(lines []*Node) {
		for _, n := range lines {
			switch {
			case n.Control:
				fits = fits && !slices.ContainsFunc(n.Children, func(inner *Node) bool { return inner.Control && inner.Role != "option" })
				if controls = append(controls, compacted([]*Node{n})...); n.Name == "" && slices.Contains(fieldRoles, n.Role) && len(n.Attributes["hint"]) == 0 {
					nameless++
				}
			case n.isRecord() || n.IsFrame() || IsLandmark(n.Role):
				fits = false
			default:
				if text := n.asText(inLongList); text != "" {
					texts = append(texts, text)
				}
				collect(n.Children)
			}
		}
	}
	if collect(row.Children); !fits || nameless > 1 || len(texts) == 0 || len(texts)+len(controls) > maxRowParts {
		return nil
	}
	line := row.with(nil)
	line.Name = strings.Join(texts, " | ")
	line = trimmed(line, controls)
	line.isFolded = true
	return line
}

// asText writes a line that is no control as words, with what marks it out in brackets.
func (n *Node) asText(isClipped bool) string {
	var marks []string
	for _, name := range slices.Sorted(maps.Keys(n.Attributes)) {
		if !isImplied(name) {
			marks = append(marks, strings.TrimSuffix(name+"="+n.Attributes[name], "="))
		}
	}
	text := n.Name
	if isClipped {
		text = clip(text, maxTextInList)
	}
	if n.Role == "image" && len(marks)+len(text) > 0 || n.Role == "progressbar" || n.Role == "meter" {
		marks = slices.Insert(marks, 0, n.Role)
	}
	if len(marks) > 0 {
		text = strings.TrimSpace(text + " [" + strings.Join(marks, " ") + "]")
	}
	return text
}

// isImplied reports whether an attribute says nothing beside the others.
func isImplied(attribute string) bool {
	return isFocus(attribute) || slices.Contains([]string{"disableable", "selectable", "expandable", "level"}, attribute)
}

// trimmed copies a line without what can be inferred. A text with a uid is one that takes a click.
func trimmed(n *Node, children []*Node) *Node {
	line := n.with(children)
	line.Attributes = maps.Clone(n.Attributes)
	maps.DeleteFunc(line.Attributes, func(name, _ string) bool { return isImplied(name) })
	if n.Role == "generic" && n.Name != "" && n.has("clickable") {
		line.Role = ""
		delete(line.Attributes, "clickable")
	}
	line.Fragment = n.Fragment && n.isText() || !n.Control && slices.Contains([]string{"heading", "RootWebArea", "cell", "columnheader", "rowheader"}, n.Role)
	if isSelect := n.Role == "combobox" && len(children) > 0 && !n.has("expanded"); isSelect && !slices.ContainsFunc(children, func(option *Node) bool { return option.Role != "option" }) {
		var names []string
		for _, option := range children {
			names = append(names, option.Name)
		}
		if line.Children = nil; line.Attributes == nil {
			line.Attributes = map[string]string{}
		}
		line.Attributes["options"] = clip(strings.Join(names, " | "), maxListedOptions)
	}
	return line
}

// withoutRepeatedControls leaves out the controls that a row has in common with the first of its list, which says so.
func withoutRepeatedControls(lines []*Node) []*Node {
	const shortestList = 3
	same := func(a, b *Node) bool { return len(a.Children)+len(b.Children) == 0 && sameExcept(a, b, "hint") }
	for start := 0; start < len(lines); start++ {
		first, end := lines[start], start+1
		for first.isFolded && end < len(lines) && lines[end].isFolded && len(lines[end].Children) == len(first.Children) && sharesAny(first, lines[end], same) {
			end++
		}
		if end-start < shortestList {
			continue
		}
		for _, row := range lines[start+1 : end] {
			var own []*Node
			for i, control := range row.Children {
				if !same(control, first.Children[i]) {
					own = append(own, control)
				}
			}
			row.Children = own
		}
		first.Children = append(first.Children, &Node{Role: "note", Fragment: true, Name: fmt.Sprintf("the next %d have these too, or what they list instead", end-start-1)})
		start = end - 1
	}
	return lines
}

func sharesAny(a, b *Node, same func(a, b *Node) bool) bool {
	for i, control := range a.Children {
		if same(control, b.Children[i]) {
			return true
		}
	}
	return false
}

// RenderMatches prints the result of Query without the lines that are around all of it.
func RenderMatches(root *Node, style Style) (lines []string) {
	for len(root.Children) == 1 && root.Children[0].Role == "main" {
		root = root.Children[0]
	}
	for _, child := range root.Children {
		lines = append(lines, Render(child, style)...)
	}
	return lines
}
