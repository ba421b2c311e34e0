package reading

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	readability "codeberg.org/readeck/go-readability/v2"
	"golang.org/x/net/html"
)

const (
	articleTimeout = 3 * time.Second
	// maxArticleWork bounds the sum of each node's size times its depth, since Readability reads a text again for each element around it.
	maxArticleWork = 100_000_000
)

// readableTexts has a digit for each text among the nodes: 1 if Readability takes it for the article.
// It is empty if Readability finds nothing, fails or takes too long. The page is then read whole.
func readableTexts(ctx context.Context, title string, nodes []node) (digits string) {
	const nodeSize = 50
	var work int64
	for _, n := range nodes {
		work += int64(n.Depth) * int64(nodeSize+len(n.Text))
	}
	if work == 0 || work > maxArticleWork {
		return ""
	}
	body, texts := treeOf(nodes)
	for i, text := range texts {
		text.Attr = []html.Attribute{{Key: "number", Val: strconv.Itoa(i)}} // Readability works on clones, which keep this
	}
	// Readability takes an element of any size for a byline, and drops it, if its class has "author" and it holds a marked name.
	for n := range body.Descendants() {
		n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return a.Key == "itemprop" && strings.Contains(a.Val, "name") })
	}
	document := &html.Node{Type: html.DocumentNode}
	document.AppendChild(newElement("html", newElement("head", newElement("title", &html.Node{Type: html.TextNode, Data: title})), body))

	ctx, cancel := context.WithTimeout(ctx, articleTimeout)
	defer cancel()
	defer func() { _ = recover() }() // from stopWhenDone, or from a tree that the library does not expect
	parser := readability.NewParser()
	parser.DisableJSONLD, parser.KeepClasses = true, true
	parser.Logger = slog.New(stopWhenDone{slog.DiscardHandler, ctx.Err})
	article, err := parser.ParseAndMutate(document, nil)
	if err != nil || article.Node == nil {
		return ""
	}
	found := bytes.Repeat([]byte("0"), len(texts))
	for n := range article.Node.Descendants() {
		if n.Type == html.TextNode && len(n.Attr) > 0 {
			number, _ := strconv.Atoi(n.Attr[0].Val) // written above
			found[number] = '1'
		}
	}
	return string(found)
}

// stopWhenDone is a log handler that panics once err is set. Readability takes no context, but it logs as it goes.
type stopWhenDone struct {
	slog.Handler
	err func() error
}

func (s stopWhenDone) Enabled(context.Context, slog.Level) bool {
	if err := s.err(); err != nil {
		panic(err)
	}
	return false
}

func (s stopWhenDone) WithAttrs([]slog.Attr) slog.Handler { return s }
