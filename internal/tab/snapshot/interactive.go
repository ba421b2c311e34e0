package snapshot

import "slices"

// maxCaption limits the characters in a caption: nearby text that tells similar controls apart.
const maxCaption = 80

// Interactive returns only the controls, within their frames, dialogs and named groups. A control without a unique name
// also keeps its row or list item and the text before it. The root is always kept, and is not modified.
func Interactive(root *Node) *Node {
	uses := nameCounts{}
	root.Walk(func(n *Node) {
		if n.Control {
			uses[signature{n.Role, n.Name}]++
		}
	})
	controls, _ := uses.controlsIn(root)
	return root.with(controls)
}

type signature struct{ role, name string }

// nameCounts counts the controls of each role and name.
type nameCounts map[signature]int

func (uses nameCounts) ambiguous(n *Node) bool {
	return n.Control && (n.Name == "" || uses[signature{n.Role, n.Name}] > 1)
}

// controlsIn returns the children of parent to keep, and whether they still need a caption.
func (uses nameCounts) controlsIn(parent *Node) (kept []*Node, needsCaption bool) {
	var caption *Node
	captioned := false
	for _, child := range parent.Children {
		inner, innerNeedsCaption := uses.controlsIn(child)
		if !child.Control && child.Role != roleTruncated && len(inner) == 0 {
			if betterCaption(child, caption, parent) {
				caption = child
			}
			continue
		}
		if uses.ambiguous(child) && len(child.Children) == 0 || innerNeedsCaption && !child.Control && child.Name == "" {
			if caption != nil {
				kept, captioned = append(kept, abridged(caption)), true
			}
			needsCaption = !captioned
		}
		caption = nil
		switch {
		case child.Control && child.Name == "" && len(inner) == 0:
			kept = append(kept, child.with(firstCaption(child)))
		case child.Control || child.Role == roleTruncated || uses.groups(child, inner):
			kept = append(kept, child.with(inner))
		default:
			kept = append(kept, inner...)
		}
	}
	if needsCaption && parent.isRecord() { // as with a checkbox, which precedes its text
		return append(kept, firstCaption(parent)...), false
	}
	return kept, needsCaption
}

// groups reports whether n gives useful context for the controls within it.
func (uses nameCounts) groups(n *Node, inner []*Node) bool {
	if n.isRecord() {
		return len(inner) > 1 && slices.ContainsFunc(inner, uses.ambiguous)
	}
	return n.Name != "" && n.Role != "heading" || slices.Contains([]string{roleFrame, "RootWebArea", "dialog", "alertdialog"}, n.Role)
}

// betterCaption prefers the nearest text, except that a row, list item or article uses its first text, and a heading beats other text.
func betterCaption(candidate, current, parent *Node) bool {
	if candidate.Name == "" || candidate.Fragment {
		return false
	}
	return current == nil || !parent.isRecord() && (current.Role != "heading" || candidate.Role == "heading")
}

func firstCaption(parent *Node) []*Node {
	for _, child := range parent.Children {
		if !child.Control && child.Name != "" {
			return []*Node{abridged(child)}
		}
	}
	return nil
}

func abridged(n *Node) *Node {
	short := n.with(nil)
	short.Fragment = false
	if name := []rune(n.Name); len(name) > maxCaption {
		short.Name = string(name[:maxCaption]) + "…"
	}
	return short
}
