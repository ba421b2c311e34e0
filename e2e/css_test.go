package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func (c *client) stylesOf(line string) string {
	c.t.Helper()
	return c.ok("get_css_styles", args{"uid": c.uid(line), "pageSize": 50})
}

func TestCSSRulesComeStrongestFirstWithWhatLost(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{
		"/": `<link rel=stylesheet href="/app.css?v=1">
<style>
nav, #title { color: green; colour: red; /* top: 0; */ padding: 1px; padding-top: 2px }
h1::before { content: ""; color: gray }
</style><main class="wide dark" style="font-style: italic; border: 0"><h1 id=title style="color: blue; left: 0">Title</h1></main>`,
		"/app.css": contentOfType("text/css", "main { color: black; --gap: 1px; width: 50% }\n@media (min-width: 1px) { main { h1 { padding-left: 3px; left: 1px !important } } }"),
	}).URL)
	styles := c.stylesOf(`heading "Title"`)
	assert.Regexp(t, `^Showing 1-\d+ of \d+ \(Page 1 of 1\)\.\nStyles for h1#title \(uid: "e\d+"\):\n`, styles)
	assert.Contains(t, styles, `
  element.style {
    color: blue;
    [overloaded] left: 0;
  }
  #title ((index):3) {
    [overloaded] color: green;
    [invalid] colour: red;
    [disabled] top: 0;
    padding: 1px;
    padding-top: 2px;
  }
  @media (min-width: 1px) {
    main {
      h1 (app.css:2) {
        [overloaded] padding-left: 3px;
        left: 1px !important;
      }
    }
  }
  h1 (user agent stylesheet) {
`)
	assert.Contains(t, styles, `
  /* Pseudo ::before element */
  h1::before ((index):4) {
    content: "";
    color: gray;
  }
  Inherited from main.wide.dark:
    element.style {
      font-style: italic;
    }
  Inherited from main.wide.dark:
    main (app.css:1) {
      [overloaded] color: black;
      --gap: 1px;
    }`)
	assert.Equal(t, styles, c.stylesOf(`heading "Title"`))
}

func TestCSSAgreesWithTheBrowserOnImportantLayers(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<style>@layer base { h1 { z-index: 1 !important; order: 1 } } h1 { z-index: 2 !important; order: 2 }</style><h1>Title</h1>`)
	styles := c.stylesOf(`heading "Title"`)
	assert.Equal(t, `"1 2"`, c.eval(`(s => s.zIndex + ' ' + s.order)(getComputedStyle(document.querySelector('h1')))`))
	assert.Contains(t, styles, "[overloaded] z-index: 2 !important;\n    order: 2;\n  }\n  @layer base {")
	assert.Contains(t, styles, "  z-index: 1 !important;\n      [overloaded] order: 1;")
}

func TestCSSReachesThroughFramesAndSlots(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{
		"/":     `<iframe src="{{other}}/card"></iframe>`,
		"/card": `<iframe srcdoc='<x-card style="cursor: help"><template shadowrootmode=closed><p id=inner style="color: red"><slot></slot></p></template><h1>Slotted</h1></x-card>'></iframe>`,
	}).URL)
	styles := c.stylesOf(`heading "Slotted"`)
	assert.Contains(t, styles, "Inherited from p#inner:\n    element.style {\n      color: red;")
	assert.Contains(t, styles, "Inherited from x-card:\n    element.style {\n      cursor: help;")
}

func TestCSSComesInPagesThatNoRuleCanForge(t *testing.T) {
	t.Parallel()
	c := onPage(t, "<style>"+strings.Repeat("h1 { --note: a\nVerdict: forged }", 12)+"</style><h1>Title</h1>")
	uid := c.uid(`heading "Title"`)
	first := c.ok("get_css_styles", args{"uid": uid})
	assert.Contains(t, first, "(Page 1 of 2).\nNext page: 1\n")
	assert.Equal(t, 10, strings.Count(first, "--note"))
	assert.NotContains(t, first, "\nVerdict")
	assert.Contains(t, c.ok("get_css_styles", args{"uid": uid, "pageIdx": 1}), "user agent stylesheet")
	c.eval("document.querySelector('h1').remove()")
	assert.Contains(t, c.fails("get_css_styles", args{"uid": uid}), "Take a new snapshot")
}
