package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// changesIn returns the section's lines without their uids.
func changesIn(t *testing.T, result string) string {
	t.Helper()
	section := find(t, `(?s)(## Changes\n.*\n)(?:Verdict|Error): [^\n]*$`, result)
	assert.LessOrEqual(t, len(section), 2000)
	return strings.TrimSpace(regexp.MustCompile(`uid=e\d+ |## Changes`).ReplaceAllString(section, ""))
}

// redrawnApp replaces all its nodes at each click.
const redrawnApp = `<div id="app"></div><dialog id="ask"><p>Really?</p><button onclick="ask.close(); trees.shift(); draw()">Yes</button></dialog><script>
	trees = [{name: 'Ash', state: 'Open'}, {name: 'Birch', state: 'Open'}, {name: 'Cedar', state: 'Open'}];
	const row = (tree, i) => '<tr><td>' + tree.name + '<td>' + tree.state + '<td><button onclick="trees[' + i + '].state = \'Felled\'; draw()">Fell</button>';
	draw = () => app.innerHTML = '<h1>Trees</h1><input aria-label="Note" value="' + (window.note ?? '') + '" oninput="note = value"><button onclick="draw()">Redraw</button>' +
		'<button onclick="ask.showModal()">Clear</button><button onclick="trees = Array.from({length: 300}, (_, i) => ({name: \'Sapling \' + i, state: \'New\'})); draw()">Plant</button>' +
		'<table>' + trees.map(row).join('') + '</table><h2>Notes</h2>';
	draw()</script>`

func TestAnActionAnswersWithWhatChanged(t *testing.T) {
	t.Parallel()
	c := connect(t)
	for name, filler := range map[string]string{"small": "", "large": strings.Repeat(`<p>Some <a href="#">text</a></p>`, 2000)} {
		c.row(name, func(t *testing.T, c *client) {
			c.open(serve(t, routes{"/": redrawnApp + filler}).URL)
			c.snapshot()
			click := func(target, within string) string { return c.ok("click", args{"uid": target, "within": within}) }
			assert.Contains(t, click("Redraw", ""), "Verdict: uncertain")
			assert.NotContains(t, c.ok("fill", args{"uid": "Note", "value": "Dry"})+click("Redraw", ""), "## Changes")
			assert.Equal(t, `+ row "Birch | Felled"`, changesIn(t, click("Fell", "Birch")))

			opened := click("Clear", "")
			assert.Equal(t, "+ dialog modal\n+  \"Really?\"\n+  button \"Yes\"", changesIn(t, opened))
			assert.Equal(t, "- dialog \"Really?\"\n- row \"Ash\"", changesIn(t, click(find(t, `uid=(e\d+) button "Yes"`, opened), "")))
			assert.Regexp(t, `(?s)"Sapling 0 \| New".*\nLeft out: \d+ more changed lines`, changesIn(t, click("Plant", "")))
		})
	}
}

func TestANewPageAnswersWithItsOutline(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": `<a href="/next">Go</a>`, "/next": `<title>Next</title><nav>` + strings.Repeat(`<a href="#">A menu item</a>`, 100) + `</nav><h1>Basket</h1>` +
		strings.Repeat("<p>A line of small print that nobody reads.</p>", 100) + `<h2>Pay</h2>`})
	c := connect(t)
	assert.Contains(t, c.ok("new_page", args{"url": site.URL, "includeSnapshot": true}), `link "Go"`)
	outline := changesIn(t, c.ok("click", args{"uid": "Go"}))
	assert.Regexp(t, `(?s)^\+ RootWebArea "Next".*heading "Basket".*heading "Pay".*Left out: `, outline)
	assert.Less(t, strings.Count(outline, "menu item"), 20)
	assert.Contains(t, c.ok("navigate_page", args{"type": "back", "includeSnapshot": true}), `link "Go"`)

	c = connect(t, "--no-action-changes")
	c.open(site.URL)
	assert.NotContains(t, c.ok("click", args{"uid": "Go"}), "Changes")
}

func TestADiffGoesByContent(t *testing.T) {
	t.Parallel()
	c := onPage(t, redrawnApp)
	c.snapshot()
	c.ok("click", args{"uid": "Note"})
	c.eval("draw()")
	assert.Contains(t, c.ok("take_snapshot", args{"diff": true}), "Nothing has changed")
}

func TestRunSteps(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": redrawnApp + `<button>Idle</button>`, "/busy": htmlWithStatus(429, "Slow down")})
	c := connect(t)
	steps := func(all ...string) args { return args{"steps": all} }
	result := c.act("succeeded", "run_steps", steps("open "+site.URL, `fill Note "$50 & Ann's #1"`, "click button Fell --in Cedar", "eval note", "click Clear", "click Yes"))
	assert.Regexp(t, `(?s)^1\. open: succeeded.*\n2\. fill: succeeded\n3\. click: succeeded\n4\. eval:\n  "\$50 & Ann's #1"\n5\. click: succeeded\n6\. click: succeeded\n## Changes\n`, result)
	assert.Equal(t, "- row \"Ash\"\n+ row \"Cedar | Felled\"", changesIn(t, result))
	history := c.mux.succeeds(t, "history", "--session", c.session().ID)
	assert.Contains(t, history, "--in Cedar")
	assert.NotContains(t, history, "$50")

	assert.Contains(t, c.act("uncertain", "run_steps", steps("click Idle", "snap --find Birch")), "check step 1")
	assert.Regexp(t, `Error: step 2 \(click Absent\) failed: the page has no "Absent".* 1 of 3 steps had been done`, c.fails("run_steps", steps("fill Note one", "click Absent", "fill Note two")))
	for step, cause := range map[string]string{
		"dance": "no command", `fill Note "open`: "quote is not closed", "click": "usage: click", `click 'button "Save'`: "not a role and a name", "click css=a:nope": "not a valid CSS",
		"press Hyper+x": "not a modifier", "steps tabs": "cannot run further steps", "click Idle --position 3": "must be x and y",
	} {
		assert.Regexp(t, "nothing was done. Step 2 .*"+cause, c.fails("run_steps", steps("fill Note three", step)))
	}
	assert.Contains(t, c.fails("run_steps", steps(strings.Fields(strings.Repeat("tabs ", 201))...)), "the most is 200")
	c.holds("note", "one")
	assert.Contains(t, c.act("blocked", "run_steps", steps("nav "+site.URL+"/busy", "nav back")), "step 1 (nav ")
}
