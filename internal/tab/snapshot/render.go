package snapshot

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	// maxPiece is the most quoted text or value on one line. The rest follows on further lines.
	maxPiece = 6000
	// maxIndent keeps very deep nesting from filling lines with spaces.
	maxIndent = 100
)

// Style is how a line shows its uid.
type Style int

// The styles.
const (
	UIDFirst Style = iota // uid=e6 link "new"
	RefLast               // link "new" @e6
)

// Render prints a tree as lines, without their line ends.
func Render(root *Node, style Style) []string {
	var lines []string
	hints := map[signature]string{}
	var render func(n *Node, depth int)
	render = func(n *Node, depth int) {
		n = withoutRepeatedHint(n, hints)
		indent := strings.Repeat("  ", min(depth, maxIndent))
		for _, line := range n.lines(style) {
			lines = append(lines, indent+line)
		}
		for _, child := range n.Children {
			render(child, depth+1)
		}
	}
	render(root, 0)
	return lines
}

// withoutRepeatedHint drops a control's hint if the previous control with the same role and name had the same hint.
func withoutRepeatedHint(n *Node, last map[signature]string) *Node {
	if !n.Control || n.Name == "" {
		return n
	}
	symbol, hint := signature{n.Role, n.Name}, n.Attributes["hint"]
	if hint == "" || hint != last[symbol] {
		last[symbol] = hint
		return n
	}
	n = n.with(n.Children)
	n.Attributes = maps.Clone(n.Attributes)
	delete(n.Attributes, "hint")
	return n
}

// lines prints the node alone: one line, unless its text or value is too long for that.
func (n *Node) lines(style Style) []string {
	var words, overflow []string
	quoteStart := func(text string) string {
		pieces := split(text)
		for _, piece := range pieces[1:] {
			overflow = append(overflow, "  "+Quote(piece))
		}
		return Quote(pieces[0])
	}
	if !n.Fragment && style == UIDFirst {
		words = append(words, "uid=e"+strconv.Itoa(n.UID))
	}
	if !n.isText() {
		words = append(words, n.Role)
	}
	if n.Name != "" {
		words = append(words, quoteStart(n.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(n.Attributes)) {
		if value := n.Attributes[name]; value != "" {
			name += "=" + quoteStart(value)
		}
		words = append(words, name)
	}
	if !n.Fragment && style == RefLast {
		words = append(words, "@e"+strconv.Itoa(n.UID))
	}
	return append([]string{strings.Join(words, " ")}, overflow...)
}

// split cuts text into pieces of at most maxPiece bytes once quoted, between words where it can.
func split(text string) []string {
	var pieces []string
	for {
		end := fitting(text)
		if end == len(text) {
			return append(pieces, text)
		}
		if space := strings.LastIndexAny(text[:end], " \n"); space > end/2 {
			end = space + 1
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
}

// fitting returns the length of the longest prefix of text that fits in a piece.
func fitting(text string) int {
	size := 0
	for i, r := range text {
		if size += max(len(escape(r)), utf8.RuneLen(r)); size > maxPiece {
			return i
		}
	}
	return len(text)
}

// Paginate joins lines into pages of at most maxBytes, each line ending in a newline.
// A line that is longer than a page gets one to itself.
func Paginate(lines []string, maxBytes int) []string {
	var pages []string
	var page strings.Builder
	for _, line := range lines {
		if page.Len() > 0 && page.Len()+len(line)+1 > maxBytes {
			pages = append(pages, page.String())
			page.Reset()
		}
		page.WriteString(line)
		page.WriteByte('\n')
	}
	return append(pages, page.String())
}
