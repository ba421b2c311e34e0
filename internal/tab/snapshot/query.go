package snapshot

import (
	"slices"
	"strings"
)

// Query returns the lines that contain text, ignoring case, and their number. Each match comes with its ancestors and its first descendants,
// and with the rest of its row or card, or a heading's section, or else its adjacent siblings. The root is always kept, and is not modified.
func Query(root *Node, text string) (*Node, int) {
	needle := fold(text)
	kept := map[*Node]bool{}
	count := 0
	var search func(path []*Node, index int)
	search = func(path []*Node, index int) {
		n := path[len(path)-1]
		if n.contains(needle) && (len(path) > 1 || n.Role != "RootWebArea" || strings.Contains(fold(n.Name), needle)) { // not for the page's own address
			count++
			keepContext(kept, path, index)
		}
		for i, child := range n.Children {
			search(append(path, child), i)
		}
	}
	search([]*Node{root}, 0)
	return prune(root, kept), count
}

// maxContext is how many lines of a match's subtree, row, card or section come with it.
const maxContext = 30

// keepContext marks the last node of path and its context. index is that node's position among its siblings.
func keepContext(kept map[*Node]bool, path []*Node, index int) {
	for _, ancestor := range path {
		kept[ancestor] = true
	}
	isMenu := func(n *Node) bool { return n.Role == "navigation" || n.Role == "tree" || n.Role == "menubar" }
	if len(path) == 1 || slices.ContainsFunc(path[:len(path)-1], isMenu) {
		return
	}
	match, siblings := path[len(path)-1], path[len(path)-2].Children
	keepFirst(kept, match, maxContext)
	for i, ancestor := range slices.Backward(path) {
		switch {
		case ancestor.isRecord():
			keepFirst(kept, ancestor, maxContext)
			return
		case ancestor.Card != 0 && i > 0:
			for _, line := range path[i-1].Children {
				if line.Card == ancestor.Card {
					keepFirst(kept, line, maxContext)
				}
			}
			return
		}
	}
	if match.Role == "heading" {
		limit := maxContext
		for _, line := range siblings[index+1:] {
			if limit == 0 || line.Role == "heading" && line.Attributes["level"] <= match.Attributes["level"] {
				break
			}
			limit = keepFirst(kept, line, limit)
		}
		return
	}
	for _, neighbour := range siblings[max(0, index-1):min(len(siblings), index+2)] {
		if neighbour.Name != "" {
			kept[neighbour] = true
		}
	}
}

// keepFirst marks up to limit lines of n's subtree, and returns the unused part of the limit.
func keepFirst(kept map[*Node]bool, n *Node, limit int) int {
	kept[n] = true
	limit--
	for _, child := range n.Children {
		if limit == 0 {
			break
		}
		limit = keepFirst(kept, child, limit)
	}
	return limit
}

// Only returns the lines with these uids, and their ancestors. The root is always kept, and is not modified.
func Only(root *Node, uids map[int]bool) *Node {
	kept := map[*Node]bool{}
	for _, e := range slices.Backward(flatten(root)) {
		if kept[e.Node] = kept[e.Node] || uids[e.UID] && !e.IsFrame(); kept[e.Node] {
			kept[e.parent] = true
		}
	}
	return prune(root, kept)
}

// FirstWith returns the first line that contains the text, alone, or nil.
func FirstWith(root *Node, text string) (first *Node) {
	root.Walk(func(n *Node) {
		if (first == nil || first == root) && (strings.Contains(fold(n.Name), fold(text)) || strings.Contains(fold(n.Attributes["value"]), fold(text))) {
			first = n
		}
	})
	if first == nil {
		return nil
	}
	alone := first.with(nil)
	alone.Fragment = false
	return alone
}

// Text joins the names and values of a tree.
func Text(root *Node) string {
	var all []string
	root.Walk(func(n *Node) { all = append(all, n.Name, n.Attributes["value"]) })
	return strings.Join(strings.Fields(strings.Join(all, " ")), " ")
}

func prune(n *Node, kept map[*Node]bool) *Node {
	var children []*Node
	for _, child := range n.Children {
		if kept[child] || child.Role == roleTruncated {
			children = append(children, prune(child, kept))
		}
	}
	pruned := n.with(children)
	pruned.Fragment = false // the uids around it may be gone
	return pruned
}

// contains matches both the raw page text and the rendered line, in which the text is escaped.
func (n *Node) contains(needle string) bool {
	line := strings.Join(n.lines(UIDFirst), "")
	if !n.Fragment {
		_, line, _ = strings.Cut(line, " ") // or a search for a number would find uids
	}
	return slices.ContainsFunc([]string{n.Name, n.Attributes["value"], line}, func(text string) bool {
		return strings.Contains(fold(text), needle)
	})
}

func fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }
