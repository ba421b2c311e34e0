package recorder

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/replay/script"
	"cdmcp-mux/internal/tab/snapshot"
)

// compiled returns the script, without its header, for events one second apart on a page at http://a/.
func compiled(events ...Event) string {
	events = append([]Event{{Kind: visit, URL: "http://a/"}}, events...)
	for i := range events {
		events[i].Time += float64(1000 * (i + 1))
	}
	source, _ := Compile(events)
	return strings.TrimSpace(strings.TrimPrefix(source, script.Header+"\nopen http://a/\n"))
}

func TestEventsBecomeSteps(t *testing.T) {
	button := Event{Kind: click, Role: "button", Name: "Go"}
	const pressed = `click 'button "Go"'`
	for name, c := range map[string]struct {
		events []Event
		want   string
	}{
		"a navigation that an action has caused": {[]Event{button, {Kind: arrive, URL: "http://b/"}, {Kind: redirect, URL: "http://c/"}}, pressed},
		"a reload that the page has caused":      {[]Event{button, {Kind: scripted}, {Kind: reload, URL: "http://a/"}}, pressed},
		"history": {[]Event{{Kind: arrive, URL: "http://b/"}, {Kind: traverse, URL: "http://a/"}, {Kind: traverse, URL: "http://b/"}, {Kind: reload}},
			"nav back\nnav forward\nnav reload"},
		"history from before the recording": {[]Event{{Kind: traverse, URL: "http://old/"}}, "nav http://old/"},
		"a typed address that redirects":    {[]Event{{Kind: visit, URL: "http://sso/", Asked: "http://b/"}}, "nav http://b/"},
		"a popup that is reported first": {[]Event{{Kind: popup, Tab: 7, URL: "http://b/", Time: 1500}, button, {Kind: front, Tab: 7}},
			pressed + "\nselect 2"},
		"a link opened from its menu": {[]Event{{Kind: popup, Tab: 7, URL: "http://b/"}, button, {Kind: closed, Tab: 7}},
			"open http://b/\nselect 1\n" + pressed + "\nclose 2"},
		"Tab is kept only before a key": {[]Event{{Kind: tabKey, Text: "Tab"}, button, {Kind: tabKey, Text: "Tab"}, {Kind: press, Text: "Escape"}},
			pressed + "\npress Tab\npress Escape"},
		"credentials in an address": {[]Event{{Kind: visit, URL: "http://u:p@b/?token=abc&n=4111+1111+1111+1111&id=4111111111111112"}},
			`nav http://${FIELD_URL_SECRET}'@b/?token='${FIELD_URL_SECRET_2}'&n='${FIELD_URL_SECRET_3}'&id=4111111111111112'`},
		"a page's text in a comment": {[]Event{{Kind: gap, Text: "x\neval 1"}, {Kind: click, Role: "a b"}},
			"# Not recorded: x\\neval 1\n# Not recorded: an action that a script cannot repeat"},
	} {
		assert.Equal(t, c.want, compiled(c.events...), name)
	}
}

func FuzzTextRoundTrip(f *testing.F) {
	for _, text := range []string{"", "-x", "--expect", `it's "so"`, "$HOME ${A} $(id) `id`", "a}b{", "'}", "one\r\ntwo\n", `\`, `'\`, "~", " # é\u2028\t ", "*", "a'b!", "'$\"\\\n}"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ReplaceAll(strings.ToValidUTF8(text, ""), "\x00", "")
		source, _ := Compile([]Event{{Kind: visit, URL: "http://a/"}, {Kind: fill, Role: "textbox", Name: text, Text: text}})
		steps, err := script.Parse(source, 1, nil)
		require.NoError(t, err, source)
		require.Len(t, steps, 2)
		assert.Equal(t, map[string]any{"uid": snapshot.Target{Role: "textbox", Name: text}.String(), "value": text}, steps[1].Call.Arguments, source)

		steps, err = script.Parse(source, 1, []string{script.Variables(source)[0].Name + "="})
		require.NoError(t, err)
		assert.Empty(t, steps[1].Call.Arguments["value"])
	})
}
