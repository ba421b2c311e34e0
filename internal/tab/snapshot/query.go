package snapshot

import (
	"slices"
	"strings"
)

// Query returns the lines that contain text, ignoring case, and their number. Each match comes with its ancestors, its adjacent
// siblings, its first descendants, and the rest of its table row or list item. The root is always kept, and is not modified.
func Query(root *Node, text string) (*Node, int) {
	needle := fold(text)
	kept := map[*Node]bool{}
	count := 0
	var search func(path []*Node, index int)
	search = func(path []*Node, index int) {
		n := path[len(path)-1]
		if n.contains(needle) {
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

// maxContext is how many lines of a match's subtree, row or item come with it.
const maxContext = 12

// keepContext marks the last node of path and its context. index is that node's position among its siblings.
func keepContext(kept map[*Node]bool, path []*Node, index int) {
	for _, ancestor := range path {
		kept[ancestor] = true
	}
	if len(path) == 1 {
		return
	}
	keepFirst(kept, path[len(path)-1], maxContext)
	siblings := path[len(path)-2].Children
	for _, neighbour := range siblings[max(0, index-1):min(len(siblings), index+2)] {
		if neighbour.Name != "" {
			kept[neighbour] = true
		}
	}
	for _, ancestor := range slices.Backward(path) {
		if ancestor.isRecord() {
			keepFirst(kept, ancestor, maxContext)
			break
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
