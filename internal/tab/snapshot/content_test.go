package snapshot

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLineContent(t *testing.T) {
	for name, c := range map[string]struct{ html, want string }{
		"running text is merged": {
			`<div><div><p>One <b>bo</b>ld and
			<code>coded</code> word.</p><p>Next<br>line.</p></div></div><div>Apart</div>`, `
			"One bold and coded word.\nNext\nline."
			"Apart"`},
		"a link splits its sentence": {
			`<p>Read <a href="/a">the <em>guide</em></a> first.</p>`, `
			"Read"
			link "the guide"
			"first."`},
		"preformatted text keeps its shape": {
			"<pre>if a:\n    <span>b</span>  c</pre>", `"if a:\n    b  c"`},
		"names are not repeated as text": {
			`<h2><span>Title</span></h2><label for="a">Name</label><input id="a"><button><img alt="Send"></button>
			<span id="l">City</span><input aria-labelledby="l"><fieldset><legend>Size</legend><p>Any</p></fieldset>`, `
			heading "Title" level="2"
			textbox "Name"
			button "Send"
			textbox "City"
			group "Size"
			  "Any"`},
		"only what is drawn is kept": {
			`<p hidden>Gone</p><p style="visibility: hidden">Ghost</p><p aria-hidden="true">Drawn</p>
			<div style="margin-top: 5000px">Far down</div><style>p {}</style>`, `
			"Drawn"
			"Far down"`},
		"a modal dialog hides the rest": {
			`<button>Behind</button><dialog id="d"><p tabindex="-1">Sure?</p></dialog><script>d.showModal(); document.activeElement.blur()</script>`, `
			dialog modal
			  "Sure?"`},
		"editable regions": {
			`<div contenteditable aria-label="Body"><div>First</div><div>Second <b>line</b></div></div>
			<div contenteditable="plaintext-only" id="note"></div><div contenteditable="false">Fixed</div>`, `
			textbox "Body" multiline value="First\nSecond line"
			textbox hint="#note" multiline
			"Fixed"`},
		"disabled options": {
			`<select aria-label="Size"><option>S<option disabled>M<option hidden>L</select>`, `
			combobox "Size" expandable haspopup="menu" value="S"
			  option "S" selected
			  option "M" disableable disabled`},
		"icons without a role": {
			`<style>i, span { display: inline-block; width: 16px; height: 16px }</style>
			<span style="cursor: pointer"><i class="icon-trash"></i></span>
			<span onclick="void 0" title="Archive"></span>
			<span data-testid="pin"><svg width="9" height="9"></svg></span>
			<i class="decoration"></i>
			<script>document.querySelector('[data-testid]').addEventListener('pointerdown', () => {})</script>`, `
			generic clickable hint=".icon-trash"
			generic "Archive" clickable
			generic clickable hint="pin"`},
		"a listener around controls is not one itself": {
			`<div onclick="void 0"><button>A</button><button>B</button></div>`, `
			button "A"
			button "B"`},
		"a label stands in for its hidden checkbox": {
			`<label><input type="checkbox" checked hidden aria-label="Agree"> Agree</label>`, `checkbox "Agree" checked`},
		"an item or row keeps its parts together": {
			`<ul><li><a href="/">Home</a> »<li>Milk <button>Remove</button></ul>
			<table><tr><td><td>Tea<td><a href="/">Edit</a><td></table>`, `
			link "Home"
			"»"
			listitem
			  "Milk"
			  button "Remove"
			table
			  row
			    cell
			    "Tea"
			    link "Edit"`},
		"drag and drop": {
			`<div draggable="true">Card</div><div id="bin" style="height: 50px; border: solid"></div>`, `
			generic "Card" draggable
			generic hint="#bin"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assertOutline(t, openHTML(t, c.html).capture(Options{}), c.want)
		})
	}
}

func TestAddedAndRemovedListeners(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<span id="star">★</span><script>const rate = () => {}</script>`)
	assertOutline(t, p.capture(Options{}), `"★"`)
	p.run(`star.addEventListener('click', rate)`)
	assertOutline(t, p.capture(Options{}), `generic "★" clickable hint="#star"`)
	p.run(`star.removeEventListener('click', rate)`)
	assertOutline(t, p.capture(Options{}), `"★"`)
}

func TestRowsFoldUnlessTheirCellsMayReact(t *testing.T) {
	const folded, apart = `row "a |  | b"`, "row\n  \"a\"\n  cell\n  \"b\""
	for name, c := range map[string]struct{ script, want string }{
		"no listener":              {``, folded},
		"the page listens":         {`shell.onclick = () => {}`, folded},
		"and the cells are marked": {`shell.onclick = () => {}; sheet.rows[0].cells[0].dataset.day = 1`, apart},
		"a widget listens":         {`widget.ondblclick = () => {}`, apart},
		"a framework listens":      {`for (let i = 0; i < 50; i++) shell.addEventListener('click', () => {})`, apart},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := openHTML(t, `<div id="shell"><h1>Title</h1><div id="widget"><button>Add</button>
				<table id="sheet" aria-label="Sheet"><tr><td>a<td><td>b</table></div></div><script>`+c.script+`</script>`)
			table := named(t, p.capture(Options{}), "Sheet")
			assertOutline(t, table, c.want)
			assert.Len(t, p.capture(Options{Root: table.Children[0].ID}).Children, 3, "a row's subtree has its cells")
		})
	}
}

func TestALaterCaptureSeesChangedStyles(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<style></style><button>save</button><h1>Title</h1>`)
	p.capture(Options{})
	p.run(`document.styleSheets[0].insertRule('button {text-transform: uppercase; &::before {content: "Do "} + h1 {display: none}}')`)
	assertOutline(t, p.capture(Options{}), `button "Do SAVE"`)
}

func TestVerboseKeepsWrappersAndURLs(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<main><div><ul><li><a href="/docs?a=1">Docs</a></ul><p>Text</p></div></main>`)
	assertOutline(t, p.capture(Options{}), `
		main
		  link "Docs"
		  "Text"`)
	assertOutline(t, p.capture(Options{Root: p.capture(Options{}).Children[0].ID, Verbose: true}), `
		generic
		  list
		    listitem
		      link "Docs" url="`+p.run("location.origin")+`/docs?a=1"
		  paragraph
		    "Text"`)
}

func TestTruncationIsReported(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<script>
		let box = document.body;
		for (let i = 0; i < 450; i++) box = box.appendChild(document.createElement('span'));
		box.textContent = 'Bottom';
		</script>`)
	cut := p.capture(Options{}).Children[0]
	assert.Equal(t, roleTruncated, cut.Role)
	assertOutline(t, p.capture(Options{Root: cut.ID}), `"Bottom"`)

	p.run(`document.body.innerHTML = '<div style="content-visibility: auto; margin-top: 9999px">' + 'x'.repeat(4_000_001) + '</div><p>End</p>'`)
	root := p.capture(Options{})
	assert.Equal(t, roleTruncated, root.Children[len(root.Children)-1].Role)
	assert.NotContains(t, outline(root), "End")
}

func TestOnlyABareSeparatorLosesItsUID(t *testing.T) {
	t.Parallel()
	p := openHTML(t, `<div><a href="/a">A</a> | <a href="/b">B</a></div><div>»</div>`)
	root := p.capture(Options{})
	assert.Equal(t, []string{`"|"`}, Render(named(t, root, "|"), UIDFirst))
	assert.Regexp(t, `^uid=e\d+ "»"$`, Render(named(t, root, "»"), UIDFirst)[0])
}
