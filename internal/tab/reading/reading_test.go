package reading

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// nested is a text within depth elements.
func nested(tag string, depth int, text string) (nodes []node) {
	for d := range depth {
		nodes = append(nodes, node{Depth: d, Tag: tag})
	}
	return append(nodes, node{Depth: depth, Text: text})
}

func TestTheSearchForAnArticleIsBounded(t *testing.T) {
	prose := strings.Repeat("Some words, and some more. ", 40)
	assert.Equal(t, "1", readableTexts(t.Context(), "", nested("div", 3, prose)))
	assert.Empty(t, readableTexts(t.Context(), "", nested("div", 200, strings.Repeat(prose, 1000))))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Empty(t, readableTexts(ended, "", nested("div", 3, prose)))
}

func TestAnArticleNamedAfterItsAuthorIsNoByline(t *testing.T) {
	prose := strings.Repeat("Some words, and some more. ", 40)
	found := readableTexts(t.Context(), "", []node{
		{Tag: "article", Attributes: []string{"class", "post author-ann"}},
		{Depth: 1, Tag: "span", Attributes: []string{"itemprop", "name"}}, {Depth: 2, Text: "Ann"},
		{Depth: 1, Tag: "p"}, {Depth: 2, Text: prose + prose},
		{Tag: "div"}, {Depth: 1, Tag: "p"}, {Depth: 2, Text: prose},
	})
	assert.Regexp(t, "^.1.$", found)
}

func TestMarkdownIsBounded(t *testing.T) {
	markdown, err := toMarkdown(t.Context(), nested("div", 10_000, "deep"))
	require.NoError(t, err)
	assert.Equal(t, "deep", markdown)
	_, err = toMarkdown(t.Context(), nested("b", 200, strings.Repeat("x", 1<<20)))
	assert.ErrorIs(t, err, errTooMuchText)
}

func TestOnlyStructureIsEscaped(t *testing.T) {
	for text, want := range map[string]string{
		"a_b & c < d &lt; 2 * 3": "a_b & c < d &lt; 2 * 3", "# C#": `\# C#`, "- <b> *x [a](b)": `\- \<b> \*x [a\](b)`, "`é`": "\\`é\\`", "> q": `\> q`,
	} {
		markdown, err := toMarkdown(t.Context(), nested("p", 1, text))
		require.NoError(t, err)
		assert.Equal(t, want, markdown)
	}
}
