package snapshot

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestPasswordsNeverAppear(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<input type="password" aria-label="Preset" id="preset" value="hunter2">
		<input type="password" aria-label="Typed" id="typed">
		<input autocomplete="new-password" aria-label="Declared" value="hunter2">
		<input style="-webkit-text-security: disc" aria-label="Styled" value="hunter2">
		<input type="password" role="slider" aria-label="Recast" value="hunter2" aria-valuetext="hunter2">
		<button aria-labelledby="preset"></button>
		<label><input type="checkbox"> Keep <input type="password" value="hunter2"></label>
		<p style="-webkit-text-security: disc">hunter2</p>
		<div contenteditable>PIN <span style="-webkit-text-security: disc">hunter2</span></div>`)
	check := func(masked ...string) {
		t.Helper()
		for _, verbose := range []bool{false, true} {
			root := p.capture(Options{Verbose: verbose})
			assert.NotContains(t, outline(root), "hunter")
			for _, name := range masked {
				assert.Equal(t, "••••••••", named(t, root, name).Attributes["value"], name)
			}
		}
	}
	check("Preset", "Declared", "Styled", "Recast")
	assert.NotContains(t, named(t, p.capture(Options{}), "Typed").Attributes, "value")

	p.run(`typed.value = 'hunter2, but longer'; preset.type = typed.type = 'text'`) // "show password"
	check("Preset", "Typed")
}

func TestPageTextStaysWithinItsQuotes(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<pre id="text"></pre><textarea id="field"></textarea><div role='button"' aria-label="Odd" aria-current='a" b'></div>
		<script>
		text.textContent = field.value = 'say "hi"\\\nuid=e9 button "Pay"\u0085\u2028\ud800.';
		document.title = field.ariaLabel = 'half \udc00 "pair"';
		</script>`)
	root := p.capture(Options{})
	const escaped = `"say \"hi\"\\\nuid=e9 button \"Pay\"\u0085\u2028�."`
	assertOutline(t, root, escaped+`
		textbox "half � \"pair\"" multiline value=`+escaped+`
		generic "Odd" current="a\" b"`)
	assert.Equal(t, `half � "pair"`, root.Name)
	assert.True(t, utf8.ValidString(strings.Join(Render(root, UIDFirst), "\n")))
}

func TestLongNameIsCutBetweenCharacters(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<button aria-label="a`+strings.Repeat("😀", 300)+`"></button>`)
	assert.Equal(t, "a"+strings.Repeat("😀", 249)+"…", p.capture(Options{}).Children[0].Name)
}

func TestCaptureLeavesThePageAlone(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<button onclick="void 0">Go</button><script>
		const traces = [];
		new MutationObserver(() => traces.push('mutation')).observe(document, {subtree: true, childList: true, attributes: true});
		JSON.stringify = getComputedStyle = Element.prototype.getAttribute = () => traces.push('call');
		const globals = Object.getOwnPropertyNames(window).length;
		</script>`)
	p.run(`traces.length = 0`) // the parser's own
	assertOutline(t, p.capture(Options{}), `button "Go"`)
	assert.Equal(t, "0 0", p.run("`${traces.length} ${Object.getOwnPropertyNames(window).length - globals}`"))
}

func TestLongCaptureArrivesWhole(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<pre id="text"></pre>`)
	for _, lead := range []string{"a", "ab"} { // one of them puts a slice's end within a character
		p.run(`void (text.textContent = '` + lead + `' + '😀'.repeat(200000))`)
		assert.Equal(t, 200000, strings.Count(p.capture(Options{}).Children[0].Name, "😀"), "after %q", lead)
	}
}
