package reading

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// node is an element or a text of a page's copy. The copy comes as a list, not as HTML, which a parser would rearrange.
type node struct {
	Depth int `json:"d"`
	// Tag is empty for a text.
	Tag  string `json:"e"`
	Text string `json:"t"`
	// Attributes alternates names and values.
	Attributes []string `json:"a"`
}

// maxDepth bounds the recursion of all that walks a tree. Deeper nodes become siblings.
const maxDepth = 256

// treeOf returns a body element that holds the nodes, and their texts in order.
func treeOf(nodes []node) (body *html.Node, texts []*html.Node) {
	parents := []*html.Node{newElement("body")}
	for _, n := range nodes {
		parents = parents[:min(max(n.Depth, 0)+1, len(parents), maxDepth)]
		parent := parents[len(parents)-1]
		if n.Tag == "" {
			text := &html.Node{Type: html.TextNode, Data: n.Text}
			parent.AppendChild(text)
			texts = append(texts, text)
			continue
		}
		element := newElement(n.Tag)
		for i := 0; i+1 < len(n.Attributes); i += 2 {
			element.Attr = append(element.Attr, html.Attribute{Key: n.Attributes[i], Val: n.Attributes[i+1]})
		}
		parent.AppendChild(element)
		parents = append(parents, element)
	}
	return parents[0], texts
}

func newElement(tag string, children ...*html.Node) *html.Node {
	element := &html.Node{Type: html.ElementNode, Data: tag, DataAtom: atom.Lookup([]byte(tag))}
	for _, child := range children {
		element.AppendChild(child)
	}
	return element
}
