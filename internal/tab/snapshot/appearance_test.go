package snapshot

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

type outlineCases map[string]struct{ html, want string }

func (cases outlineCases) run(t *testing.T) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assertOutline(t, openHTML(t, c.html).capture(Options{}), c.want)
		})
	}
}

func TestTextReadsAsItIsSet(t *testing.T) {
	outlineCases{
		"raised and lowered": {
			`<div>$19<sup>99</sup></div><div>10<sup>-<i>3</i></sup> of H<sub>2</sub>O<sup>®</sup></div>
			<div>$5<span style="position: relative; top: -6px; font-size: 60%">49</span></div>
			<p>Fact<sup><a href="#n">1</a></sup></p>`, `
			"$19^{99}"
			"10^{-3} of H_{2}O®"
			"$5^{49}"
			"Fact"
			link "1"`},
		"gaps": {
			`<div><span style="margin-right: 20px">12</span><span>34</span><b style="padding-left: 9px">56</b></div>
			<div><span>12</span><span>34</span> <code style="padding: 0 6px">x</code>.</div>`, `
			"12 34 56"
			"1234 x."`},
		"struck by a style sheet": {
			`<style>.was { text-decoration: line-through }</style><div class="was"><span>$40</span></div>`, `"~~$40~~"`},
		"struck": {
			`<div><del>$40</del><ins>$25</ins></div><div style="text-decoration: line-through">Buy <b>milk</b></div>
			<s><a href="/">Old</a></s><a href="/">Tea <s>$4</s> $3</a>`, `
			"~~$40~~ $25"
			"~~Buy milk~~"
			link "Old" struck
			link "Tea $4 $3"
			  "Tea ~~$4~~ $3"`},
	}.run(t)
}

func TestTextOutsideTheDOMIsThere(t *testing.T) {
	outlineCases{
		"placeholders and suggestions": {
			`<input aria-label="Born" placeholder="DD/MM/YYYY"><input placeholder="Search">
			<input aria-label="Zip" placeholder="12345" value="9">
			<input aria-label="City" list="l"><datalist id="l"><option>Oslo<option value="Rome"></datalist>`, `
			textbox "Born" placeholder="DD/MM/YYYY"
			textbox "Search"
			textbox "Zip" value="9"
			combobox "City" suggestions="Oslo, Rome"`},
		"generated text": {
			`<style>.out::after { content: 'Sold out'; margin-left: 8px } @media screen { .cost { & > :before { content: attr(data-unit) } } }
			.icon::before { content: '\f101' } .tip::after { content: 'Tip'; opacity: 0 }</style>
			<div class="out">Tea</div><div class="cost"><b data-unit="€">4</b></div><div class="icon tip">Plain</div>
			<div><template shadowrootmode="open"><style>i::after { content: 'New' }</style><i></i></template></div>`, `
			"Tea Sold out"
			"€4"
			"Plain"
			"New"`},
		"an unlinked label": {
			`<div><label>Owner</label><div><input type="hidden"><i></i><input></div></div>
			<div><label>From</label><input><input id="to"></div>
			<div><label for="other">Other</label><input id="spare"><input id="other"></div>`, `
			textbox "Owner"
			textbox "From"
			textbox hint="#to"
			textbox hint="#spare"
			textbox "Other"`},
	}.run(t)
}

func TestGeneratedTextFromAnotherOrigin(t *testing.T) {
	t.Parallel()
	styles := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/css")
		_, _ = io.WriteString(w, `.out::after { content: "Sold out" }`)
	}))
	t.Cleanup(styles.Close)
	p := openHTML(t, `<link rel="stylesheet" href="`+styles.URL+`">Tea <span class="out"></span>`)
	assertOutline(t, p.capture(Options{}), `"Tea Sold out"`)
}

func TestWhatCannotBeSeen(t *testing.T) {
	const dialog = `<div role="dialog" aria-modal="true" style="position: fixed; inset: 40%">Sure?</div>`
	outlineCases{
		"transparent": {
			`<p>Draft <span style="opacity: 0">Saved</span></p><div style="opacity: 0"><button>On hover</button></div>
			<div style="opacity: 0; pointer-events: none"><button>Closed</button></div>
			<label><input type="checkbox" style="opacity: 0; width: 0; height: 0">Agree</label>
			<style>@keyframes in { from { opacity: 0 } }</style><div style="animation: in 1s 999s both">Fading in</div>`, `
			"Draft"
			"Saved" invisible
			button "On hover"
			button "Closed" invisible
			checkbox "Agree"
			"Fading in"`},
		"cut off": {
			`<style>.shut { height: 0; overflow: hidden }</style>
			<div class="shut">Answer <a href="/">More</a><div style="position: fixed; top: 0">Escapes</div></div>
			<div class="shut" style="padding-bottom: 20%">Padded</div><div style="height: 0">Overflows</div>
			<div class="shut"><textarea aria-label="Editor"></textarea></div>`, `
			"Escapes"
			"Padded"
			"Overflows"
			textbox "Editor" multiline`},
		"skipped by a style sheet": {
			`<style>.skip { content-visibility: hidden }</style><div class="skip">Skipped</div>Shown`, `"Shown"`},
		"until found": {`<div hidden="until-found">Later</div>Shown`, `"Shown"`},
		"inert":       {`<div inert><button>Off</button></div>Shown`, `"Shown"`},
		"behind a dialog": {
			`<button style="position: relative">Behind</button><div style="position: fixed; inset: 0"></div>` + dialog +
				`<div><div style="position: absolute; top: 50px"><button>Choice</button></div></div>`, `
			dialog modal
			  "Sure?"
			button "Choice"`},
		"a dialog that blocks nothing": {
			`<button>Beside</button>` + dialog, `
			button "Beside"
			dialog modal
			  "Sure?"`},
	}.run(t)
}

func TestRareStylesFromEverySource(t *testing.T) {
	outlineCases{
		"a sheet": {
			`<style>@media screen { .loud { text-transform: uppercase } .pin { -webkit-text-security: disc } }
			@scope (.next) { :scope::after { content: '!' } }</style>
			<div class="loud"><a href="/">Go</a></div><div class="pin"><b>1234</b></div><a class="next" href="/">On</a>`, `
			link "GO"
			"••••••••"
			link "On!"`},
		"an attribute": {`<div style="TEXT-TRANSFORM:uppercase">Go</div><div style="-webkit-text-security:disc">1234</div>`, `
			"GO"
			"••••••••"`},
		"a shadow root": {
			`<button aria-labelledby="l"></button><div id="l"><template shadowrootmode="open">
			<style>:host { text-transform: uppercase } :host::before { content: '1 ' }</style><slot></slot></template>Add</div>`, `
			button "1 ADD"
			"1 ADD"`},
	}.run(t)
}

func TestWhatOnlyLooksLikeAControl(t *testing.T) {
	outlineCases{
		"wrappers and parts": {
			`<div title="Save" tabindex="0" style="cursor: pointer"><button>Save</button></div>
			<span style="cursor: pointer"><button>Run</button></span>
			<div style="cursor: pointer; height: 200px"><button>Delete</button></div>
			<div role="tab" aria-label="Files"><a aria-label="Files" style="cursor: pointer"></a></div>`, `
			button "Save"
			button "Run"
			generic clickable
			  button "Delete"
			tab "Files"`},
		"dividers": {
			`<style>div { height: 4px }</style><ul><li role="presentation" tabindex="0" style="height: 9px"></ul>
			<div onmousedown="0" style="cursor: ns-resize"></div><div onmousedown="0" style="pointer-events: none"></div>
			<div id="track" onmousedown="0"></div><div id="handle" onmousedown="0" style="cursor: ew-resize; width: 8px"></div>`, `
			generic clickable hint="#track"
			generic clickable hint="#handle"`},
	}.run(t)
}

func TestLooksThatCarryMeaning(t *testing.T) {
	const size = `<style>svg { width: 16px; height: 16px }</style>`
	outlineCases{
		"icons in cells": {
			size + `<style>.star::before { content: '\f005' }</style><table><tr><td>Free<td><svg class="cross"></svg>
			<td><svg class="tick" aria-hidden="true"></svg><td><i class="star"></i><td><span class="empty"></span></table>`, `
			table
			  row "Free | [image .cross] | [image .tick] | [image .star]"`},
		"bold and coloured items": {
			`<style>.unread td { font-weight: bold } .late { color: red }</style>
			<table><tr class="unread"><td>Ann<td>Hi<tr><td>Bob<td>Yo<tr class="late"><td>Cy<td>Due</table>`, `
			table
			  row "Ann | Hi" bold
			  row "Bob | Yo"
			  row "Cy | Due" color="#ff0000"`},
		"swatches and shapes": {
			`<div><button style="background: red"></button><button style="background: lime"></button><button style="background: blue"></button></div>
			<svg><style>rect { cursor: pointer; width: 9px; height: 9px }</style><rect fill="red"/><rect x="20" fill="red"/><rect x="40" fill="blue"/></svg>`, `
			button color="#ff0000"
			button color="#00ff00"
			button color="#0000ff"
			image
			  generic clickable color="#ff0000"
			  generic clickable color="#ff0000"
			  generic clickable color="#0000ff"`},
		"a ticked item": {
			size + `<div><a href="/"><svg class="icon-check"></svg>Bug</a>
			<a href="/"><svg class="icon-check" style="visibility: hidden"></svg>Docs</a><a href="/">Help</a></div>`, `
			link "Bug" icon=".icon-check"
			link "Docs"
			link "Help"`},
	}.run(t)
}
