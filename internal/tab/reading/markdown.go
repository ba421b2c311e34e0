package reading

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"golang.org/x/net/html"
)

// codeNewline stands for a newline in a block of code, so that its blank lines stay. Like FrameMark, the copy's texts never have it.
const codeNewline = "\ufdd1"

// maxRendered bounds the bytes that are written, each counted again for every list, quote or mark around it.
const maxRendered = 128 << 20

// toMarkdown uses the library's walk and its handling of white space, with rules of our own. Those of its commonmark
// and table plugins escape names, pad numbers and cells, and turn a heading within a link into bold text.
func toMarkdown(ctx context.Context, nodes []node) (markdown string, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the page cannot be written as Markdown (%v). Take a snapshot", failure)
		}
	}()
	var r renderer
	c := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(base.NewBasePlugin()))
	c.Register.Renderer(r.render, converter.PriorityEarly)
	// Between these two the base plugin writes < and > as entities, which a reader does not need.
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return strings.ReplaceAll(text, "&", "&amp;") }, converter.PriorityEarly)
	entities := strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	c.Register.TextTransformer(func(_ converter.Context, text string) string { return escape(entities.Replace(text)) }, converter.PriorityLate)
	body, _ := treeOf(nodes)
	written, err := c.ConvertNode(body, converter.WithContext(ctx))
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case r.rendered > maxRendered:
		return "", errTooMuchText
	}
	return strings.ReplaceAll(tidy(string(written)), codeNewline, "\n"), err
}

type renderer struct{ rendered int }

func (r *renderer) render(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
	if ctx.Err() != nil || r.rendered > maxRendered {
		return converter.RenderSuccess
	}
	rule := ruleFor(n.Data)
	if rule == nil {
		return converter.RenderTryNext
	}
	var content strings.Builder
	ctx.RenderChildNodes(ctx, &content, n)
	if r.rendered <= maxRendered {
		written, _ := w.WriteString(rule(content.String(), n)) // to memory
		r.rendered += written
	}
	return converter.RenderSuccess
}

// tidy drops spaces at the ends of lines, and all but one of several blank lines.
func tidy(text string) string {
	var b strings.Builder
	wasBlank := false
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" || !wasBlank {
			b.WriteString(line)
			b.WriteByte('\n')
		}
		wasBlank = line == ""
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// escape marks only what would be read as structure, so that names such as snake_case stay searchable.
func escape(text string) string {
	var b strings.Builder
	word, _, hasSpace := strings.Cut(text, " ")
	isRunOf := func(text, marks string) bool { return text != "" && strings.Trim(text, marks) == "" }
	if isRunOf(word, "#") && len(word) <= 6 || hasSpace && isRunOf(word, "-+*") && len(word) == 1 ||
		isRunOf(text, "-=") && len(text) >= 3 || strings.HasPrefix(text, ">") || strings.HasPrefix(text, "~~~") {
		b.WriteByte('\\')
	}
	for i := range len(text) - 1 {
		c, next := text[i], text[i+1]
		isLetter := 'a' <= next && next <= 'z' || 'A' <= next && next <= 'Z'
		if c == '`' || c == '*' && next != ' ' || c == ']' && next == '(' || c == '<' && (isLetter || next == '/' || next == '!') ||
			c == '\\' && strings.IndexByte("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", next) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(c)
	}
	return b.String() + strings.ReplaceAll(text[max(len(text)-1, 0):], "`", "\\`")
}
