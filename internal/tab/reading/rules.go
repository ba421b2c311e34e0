package reading

import (
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
)

// rule gives an element's Markdown from that of its content.
type rule func(content string, n *html.Node) string

// ruleFor returns nil for an element that adds no marks.
func ruleFor(tag string) rule {
	switch tag {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		return heading
	case "b", "strong":
		return between("**", "**")
	case "i", "em":
		return between("*", "*")
	case "del":
		return between("~~", "~~")
	case "sup":
		return between("^", "")
	case "a":
		return link
	case "code":
		return inlineCode
	case "pre":
		return codeBlock
	case "blockquote":
		return quote
	case "ul", "ol":
		return list
	case "li":
		return listItem
	case "table":
		return table
	case "tr":
		return func(cells string, _ *html.Node) string { return cells + "|\n" }
	case "td", "th":
		return tableCell
	case "br":
		return func(string, *html.Node) string { return "\n" }
	case "hr":
		return func(string, *html.Node) string { return block("---") }
	}
	return nil
}

func block(text string) string { return "\n\n" + text + "\n\n" }

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

func onOneLine(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, codeNewline, " ")), " ")
}

// enclose puts marks around a text of one line, inside the spaces at its ends.
func enclose(opening, text, closing string) string {
	inner := strings.TrimSpace(text)
	if inner == "" || strings.Contains(text, "\n") {
		return text
	}
	start := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	return text[:start] + opening + inner + closing + text[start+len(inner):]
}

func between(opening, closing string) rule {
	return func(content string, _ *html.Node) string { return enclose(opening, content, closing) }
}

// indent starts each line but the first with prefix.
func indent(text, prefix string) string {
	return strings.ReplaceAll(strings.ReplaceAll(tidy(text), "\n", "\n"+prefix), codeNewline, codeNewline+prefix)
}

func heading(content string, n *html.Node) string {
	if isBlank(content) {
		return block("")
	}
	return block(strings.Repeat("#", int(n.Data[1]-'0')) + " " + onOneLine(content))
}

func link(content string, n *html.Node) string {
	address := dom.GetAttributeOr(n, "href", "")
	if address == "" || isBlank(content) {
		return content
	}
	for _, pair := range [][2]string{{"(", "%28"}, {")", "%29"}, {" ", "%20"}} {
		address = strings.ReplaceAll(address, pair[0], pair[1])
	}
	if strings.Contains(content, "\n") {
		return strings.TrimRightFunc(content, unicode.IsSpace) + "\n<" + address + ">\n\n"
	}
	return enclose("[", content, "]("+address+")")
}

// fenceFor returns a run of backticks that is longer than any in the code.
func fenceFor(code string, length int) string {
	run := 0
	for _, c := range code {
		if run++; c != '`' {
			run = 0
		}
		length = max(length, run+1)
	}
	return strings.Repeat("`", length)
}

func inlineCode(content string, n *html.Node) string {
	if strings.Contains(content, codeNewline) { // it holds a block of code
		return content
	}
	var b strings.Builder
	for part := range n.Descendants() {
		if part.Type == html.TextNode {
			b.WriteString(strings.ReplaceAll(part.Data, "\n", " "))
		} else if part.Data == "br" || dom.NameIsBlockNode(part.Data) {
			b.WriteByte(' ')
		}
	}
	fence := fenceFor(b.String(), 1)
	if len(fence) > 1 {
		return enclose(fence+" ", b.String(), " "+fence)
	}
	return enclose(fence, b.String(), fence)
}

func codeBlock(_ string, n *html.Node) string {
	code := strings.TrimRightFunc(strings.TrimLeft(dom.CollectText(n), "\n"), unicode.IsSpace)
	if code == "" {
		return block("")
	}
	fence := fenceFor(code, 3)
	return block(strings.ReplaceAll(fence+dom.GetAttributeOr(n, "data-language", "")+"\n"+code+"\n"+fence, "\n", codeNewline))
}

func quote(content string, _ *html.Node) string {
	if isBlank(content) {
		return block("")
	}
	return block("> " + indent(content, "> "))
}

func list(items string, n *html.Node) string {
	if n.Parent.Data == "li" {
		return "\n" + strings.TrimSpace(items) + "\n"
	}
	return block(items)
}

func listItem(content string, n *html.Node) (item string) {
	marker := "- "
	if number, isNumbered := dom.GetAttribute(n, "data-number"); isNumbered {
		marker = number + ". "
	}
	if !isBlank(content) {
		item = "\n" + marker + indent(content, strings.Repeat(" ", len(marker)))
	}
	if n.NextSibling == nil || n.NextSibling.Data != "li" {
		item += "\n"
	}
	return item
}

func tableCell(content string, _ *html.Node) string {
	return "| " + strings.ReplaceAll(onOneLine(content), "|", `\|`) + " "
}

// table relies on the copy, in which a table holds only rows, all of one width.
func table(rows string, n *html.Node) string {
	if strings.Trim(rows, "| \n") == "" {
		return block("")
	}
	cells := dom.AllChildElements(n.FirstChild)
	header := strings.Repeat("| ", len(cells)) + "|"
	if len(cells) > 0 && cells[0].Data == "th" {
		header, rows, _ = strings.Cut(rows, "\n")
	}
	return block(header + "\n" + strings.Repeat("|---", len(cells)) + "|\n" + rows)
}
