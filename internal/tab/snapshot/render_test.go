package snapshot

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuote(t *testing.T) {
	for text, want := range map[string]string{
		"":                   `""`,
		"é 景 👩‍💻":            `"é 景 👩‍💻"`,
		`a "b" \n`:           `"a \"b\" \\n"`,
		"a\r\n\tb":           `"a\r\n\tb"`,
		"\x00\x1b\v\u0085":   `"\u0000\u001b\u000b\u0085"`,
		"\u2028\u2029\u202e": `"\u2028\u2029\u202e"`,
		"a\xffb":             `"a�b"`,
	} {
		assert.Equal(t, want, Quote(text))
	}
}

func TestRender(t *testing.T) {
	field := &Node{UID: 14, Role: "textbox", Name: "Notes", Attributes: map[string]string{"value": "x", "required": "", "multiline": ""}}
	root := &Node{UID: 1, Role: "form", Children: []*Node{{UID: 2, Name: "Text"}, {UID: 3, Name: "Fragment", Fragment: true}, field}}
	assert.Equal(t, []string{
		`uid=e1 form`,
		`  uid=e2 "Text"`,
		`  "Fragment"`,
		`  uid=e14 textbox "Notes" multiline required value="x"`,
	}, Render(root, UIDFirst))
}

func TestRenderExplainsASymbolWhenItsMeaningChanges(t *testing.T) {
	cross := func(hint string) *Node {
		return &Node{Role: "button", Name: "×", Control: true, Attributes: map[string]string{"hint": hint}}
	}
	root := group("main", cross("Close"), cross("Close"), cross("Delete"))
	assert.Equal(t, []string{
		`uid=e0 main`,
		`  uid=e0 button "×" hint="Close"`,
		`  uid=e0 button "×"`,
		`  uid=e0 button "×" hint="Delete"`,
	}, Render(root, UIDFirst))
	assert.Equal(t, "Close", root.Children[1].Attributes["hint"])
}

func TestRenderSpreadsLongTextOverLines(t *testing.T) {
	for _, unit := range []string{"word ", "😀", "\x01\""} {
		long := strings.Repeat(unit, maxPiece)
		var rejoined strings.Builder
		for _, line := range Render(&Node{Name: long, Fragment: true}, UIDFirst) {
			quoted := strings.TrimSpace(line)
			assert.LessOrEqual(t, len(quoted), maxPiece+len(`""`))
			piece, err := strconv.Unquote(quoted)
			require.NoError(t, err)
			rejoined.WriteString(piece)
		}
		assert.Equal(t, long, rejoined.String())
	}
}

func TestPaginate(t *testing.T) {
	lines := []string{"aaa", "bbb", "é"}
	assert.Equal(t, []string{"aaa\nbbb\né\n"}, Paginate(lines, 11))
	assert.Equal(t, []string{"aaa\nbbb\n", "é\n"}, Paginate(lines, 10))
	assert.Equal(t, []string{"aaa\n", "bbb\né\n"}, Paginate(lines, 7))
	assert.Equal(t, []string{"a\n", "too long\n", "b\n"}, Paginate([]string{"a", "too long", "b"}, 4))
	assert.Equal(t, []string{""}, Paginate(nil, 4))
}
