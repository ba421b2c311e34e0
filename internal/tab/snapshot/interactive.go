package snapshot

import (
	"cmp"
	"slices"
	"strings"
)

// maxCaption limits the characters in a caption: nearby text that tells similar controls apart.
const maxCaption = 80

// Interactive returns only the controls, within their frames, dialogs and named groups. A button in a row or card
// also keeps that record's subject, and a control without a unique name the text before it. The root is always kept, and is not modified.
func Interactive(root *Node) *Node {
	uses := controlIndex{counts: map[signature]int{}, subjects: subjectsOf(flatten(root)), isSubject: map[*Node]bool{}}
	root.Walk(func(n *Node) {
		if n.Control {
			uses.counts[signature{n.Role, n.Name}]++
		}
	})
	for n, subject := range uses.subjects {
		if n.Control && (n.Role != "link" || uses.ambiguous(n)) && !strings.Contains(n.Name, subject.Name) {
			uses.isSubject[subject] = true
		}
	}
	controls, _ := uses.controlsIn(root)
	return root.with(controls)
}

type signature struct{ role, name string }

// controlIndex is what Interactive needs to know of all controls.
type controlIndex struct {
	counts    map[signature]int
	subjects  map[*Node]*Node
	isSubject map[*Node]bool // of a control that needs it
}

func (uses controlIndex) ambiguous(n *Node) bool {
	return n.Control && (n.Name == "" || uses.counts[signature{n.Role, n.Name}] > 1)
}

// controlsIn returns the children of parent to keep, and whether they still need a caption.
func (uses controlIndex) controlsIn(parent *Node) (kept []*Node, needsCaption bool) {
	var caption *Node
	captioned := false
	for _, child := range parent.Children {
		inner, innerNeedsCaption := uses.controlsIn(child)
		if uses.isSubject[child] && !child.Control && len(inner) == 0 {
			kept, caption = append(kept, abridged(child)), nil
			continue
		}
		if !child.Control && child.Role != roleTruncated && len(inner) == 0 {
			if betterCaption(child, caption) {
				caption = child
			}
			continue
		}
		if uses.ambiguous(child) && len(child.Children) == 0 && uses.subjects[child] == nil || innerNeedsCaption && !child.Control && child.Name == "" {
			if caption != nil {
				kept, captioned = append(kept, abridged(caption)), true
			}
			needsCaption = !captioned
		}
		caption = nil
		switch {
		case child.Control && child.Name == "" && !slices.ContainsFunc(inner, func(n *Node) bool { return n.Control || len(n.Children) > 0 }):
			kept = append(kept, child.with(ownCaption(child)))
		case child.Control || child.Role == roleTruncated || uses.groups(child, inner):
			kept = append(kept, child.with(inner))
		default:
			kept = append(kept, inner...)
		}
	}
	return kept, needsCaption && !parent.isRecord()
}

// groups reports whether n gives useful context for the controls within it.
func (uses controlIndex) groups(n *Node, inner []*Node) bool {
	if n.isRecord() {
		return len(inner) > 1 && slices.ContainsFunc(inner, func(n *Node) bool { return !n.Control || uses.ambiguous(n) })
	}
	return n.Name != "" && n.Role != "heading" || slices.Contains([]string{roleFrame, "RootWebArea", "dialog", "alertdialog"}, n.Role)
}

// betterCaption prefers the nearest text, except that a heading beats other text.
func betterCaption(candidate, current *Node) bool {
	if candidate.Name == "" || candidate.Fragment {
		return false
	}
	return current == nil || current.Role != "heading" || candidate.Role == "heading"
}

// ownCaption joins the first texts of a control that has no name, since the very first is often an icon.
func ownCaption(control *Node) []*Node {
	var texts []string
	var first *Node
	control.Walk(func(n *Node) {
		if n != control && n.Name != "" {
			texts, first = append(texts, n.Name), cmp.Or(first, n)
		}
	})
	if first == nil {
		return nil
	}
	return []*Node{abridged(&Node{UID: first.UID, Name: strings.Join(texts, " | ")})}
}

func abridged(n *Node) *Node {
	short := n.with(nil)
	short.Fragment = false
	short.Name = clip(n.Name, maxCaption)
	return short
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
