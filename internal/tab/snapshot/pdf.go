package snapshot

import (
	"fmt"
	"strconv"
	"strings"
)

// maxPassage is the length at which a page's text goes on in a new line, so that query results stay specific.
const maxPassage = 1000

// IsPDF reports whether the node is the root of a document that is a PDF. Its text is for the caller to add.
func (n *Node) IsPDF() bool { return n.Role == "RootWebArea" && n.Attributes["type"] == "pdf" }

// AddPages adds the text of a PDF's first pages. Their lines have the document's uid, as they are no elements.
func (n *Node) AddPages(pages []string, count int) {
	n.Attributes["pages"] = strconv.Itoa(count)
	if strings.Join(pages, "") == "" {
		n.AddNote("This PDF has no text; it may be scanned. Take a screenshot to read it")
		return
	}
	for i, text := range pages {
		page := &Node{UID: n.UID, Role: "region", Name: fmt.Sprint("Page ", i+1), Fragment: true}
		for _, passage := range passages(text) {
			page.Children = append(page.Children, &Node{UID: n.UID, Name: passage, Fragment: true})
		}
		if text == "" {
			page.AddNote("No text; it may be scanned")
		}
		n.Children = append(n.Children, page)
	}
	if len(pages) < count {
		reason := fmt.Sprintf("the PDF is too large or damaged; the pages from %d on are left out", len(pages)+1)
		n.Children = append(n.Children, &Node{UID: n.UID, Role: roleTruncated, Name: reason, Fragment: true})
	}
}

// AddNote adds a remark of ours below the node.
func (n *Node) AddNote(text string) {
	n.Children = append(n.Children, &Node{UID: n.UID, Role: "note", Name: text, Fragment: true})
}

// passages cuts text at line breaks, where it can after a sentence.
func passages(text string) (parts []string) {
	var part strings.Builder
	for line := range strings.Lines(text) {
		part.WriteString(line)
		if part.Len() > 2*maxPassage || part.Len() > maxPassage && strings.HasSuffix(line, ".\n") {
			parts = append(parts, strings.TrimSpace(part.String()))
			part.Reset()
		}
	}
	if part.Len() > 0 {
		parts = append(parts, part.String())
	}
	return parts
}
