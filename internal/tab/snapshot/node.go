// Package snapshot describes a page as lines of text that an agent can read and
// act on. A script walks the document in an isolated world, which is many times
// faster than asking Chrome for its accessibility tree.
package snapshot

const (
	roleFrame     = "Iframe"
	roleEmbed     = "EmbeddedObject"
	roleTruncated = "Truncated"
)

// Node is one line of a snapshot, with the lines indented below it.
type Node struct {
	// ID is the node's number within its document.
	ID int `json:"id"`
	// UID is the number that an agent sees. The caller sets it.
	UID int `json:"-"`
	// Role is one of Chromium's role names, or empty for text.
	Role string `json:"role"`
	// Name is the accessible name, or the text.
	Name string `json:"name"`
	// Attributes are states and values. An empty value prints as a bare word.
	Attributes map[string]string `json:"attributes"`
	// Control says that an agent can act on the node.
	Control bool `json:"control"`
	// Fragment marks text that is printed without a uid: part of a paragraph that a link or control splits, or a lone separator such as "|".
	Fragment bool `json:"fragment"`
	// Card is the same for the lines of a card that has no line of its own, and otherwise 0.
	Card int `json:"card"`
	// Front marks the lines in front of a backdrop, as those of a dialog without a role are.
	Front    bool    `json:"front"`
	Children []*Node `json:"children"`

	isFolded  bool // Compact has made it of a row's texts
	isContext bool // it is unchanged, in a summary of changes
}

// IsFrame reports whether the node is an element that may hold another document.
func (n *Node) IsFrame() bool { return n.Role == roleFrame || n.Role == roleEmbed }

// Walk visits n and its descendants in reading order, including children that visit appends.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// IsHidden reports whether the node is in its page without being seen.
func (n *Node) IsHidden() bool { return n.has("hidden") || n.has("invisible") }

func (n *Node) has(attribute string) bool {
	_, ok := n.Attributes[attribute]
	return ok
}

func (n *Node) isText() bool { return n.Role == "" }

// with returns a copy of n that has other children.
func (n *Node) with(children []*Node) *Node {
	copied := *n
	copied.Children = children
	return &copied
}

// isRecord reports whether the node groups the lines of one item, such as a table row.
func (n *Node) isRecord() bool { return n.Role == "row" || n.Role == "listitem" || n.Role == "article" }
