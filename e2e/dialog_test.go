package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnActionReturnsAtADialog(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/": `<button onclick="document.title = confirm('Sure?')">At once</button>
			<button onclick="setTimeout(() => document.title = confirm('Later?'), 50)">Timer</button>
			<button onclick="document.title = prompt('Name?', 'Ann')">Prompt</button>
			<button onclick="confirm('Fetch?') && fetch('/other').then(() => document.title = 'fetched')">Then fetch</button>
			<button onmousedown="alert('Down'); document.title = 'pressed'">Pressed</button>
			<button onclick="alert('One'); alert('Two')">Twice</button> <iframe src="{{other}}/frame"></iframe>`,
		"/frame": `<button onclick="alert('Inside')">Framed</button>`,
		"/other": "<h1>Other</h1>",
	})
	c := connect(t)
	other := c.open(site.URL + "/other")
	c.open(site.URL)
	for _, row := range []struct {
		button, notice string
		answer         args
		title          string
	}{
		{"At once", "confirm: Sure?.", args{"action": "accept"}, "true"},
		{"Timer", "confirm: Later?.", args{"action": "dismiss"}, "false"},
		{"Prompt", `prompt: Name? (default value: "Ann").`, args{"action": "accept"}, "Ann"},
		{"Prompt", "prompt: Name?", args{"action": "accept", "promptText": ""}, ""},
		{"Prompt", "prompt: Name?", args{"action": "accept", "promptText": "Bob"}, "Bob"},
		{"Then fetch", "confirm: Fetch?.", args{"action": "accept"}, "fetched"},
		{"Pressed", "alert: Down.", args{"action": "accept"}, "pressed"},
		{"Framed", "alert: Inside.", args{"action": "accept"}, "pressed"},
	} {
		c.row(row.button, func(t *testing.T, c *client) {
			uid := c.uid(row.button)
			assert.Contains(t, c.act("succeeded", "click", args{"uid": uid, "includeSnapshot": true}), "# Open dialog\n"+row.notice)
			for tool, arguments := range map[string]args{"take_snapshot": nil, "take_screenshot": nil, "click": {"uid": uid}, "wait_for": {"text": []string{"x"}}} {
				assert.Contains(t, c.fails(tool, arguments), "handle_dialog")
			}
			c.ok("list_console_messages", nil)
			assert.Contains(t, c.ok("take_snapshot", args{"pageId": other}), `heading "Other"`)
			assert.NotContains(t, c.act("succeeded", "handle_dialog", row.answer), "# Open dialog")
			c.holds("document.title", row.title)
		})
	}
	c.click("succeeded", "Twice")
	assert.Contains(t, c.ok("handle_dialog", args{"action": "accept"}), "alert: Two.")
	c.ok("handle_dialog", args{"action": "accept"})
	assert.Contains(t, c.fails("handle_dialog", args{"action": "accept"}), "no dialog is open")
}

func TestADialogDuringLoadReturnsAtOnce(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": "<script>alert('Welcome')</script><h1>Loaded</h1>", "/quiet": "<h1>Quiet</h1>"})
	c := connect(t)
	assert.Contains(t, c.ok("new_page", args{"url": site.URL}), "alert: Welcome.")
	c.act("succeeded", "handle_dialog", args{"action": "accept"})
	assert.Contains(t, c.snapshot(), "Loaded")

	assert.Contains(t, c.ok("navigate_page", args{"type": "reload"}), "alert: Welcome.")
	assert.NotContains(t, c.visit("succeeded", site.URL+"/quiet"), "# Open dialog")
	assert.Contains(t, c.snapshot(), "Quiet")
}

func TestAScriptsDialogsAreAnsweredAndReported(t *testing.T) {
	t.Parallel()
	c := onPage(t, "<h1>Alive</h1>")
	for _, row := range []struct{ function, action, value, report string }{
		{"() => alert('Hi')", "", "undefined", `Accepted a dialog (alert): "Hi"`},
		{"() => confirm('Sure?')", "dismiss", "false", `Dismissed a dialog (confirm): "Sure?"`},
		{"() => prompt('Name?', 'Ann')", "accept", `"Ann"`, "Accepted a dialog (prompt)"},
		{"() => prompt('Name?', 'Ann')", "Bob", `"Bob"`, "Accepted a dialog (prompt)"},
		{"() => void setTimeout(alert, 20, 'Late')", "", "undefined", `Accepted a dialog (alert): "Late"`},
	} {
		result := c.ok("evaluate_script", args{"function": row.function, "dialogAction": row.action})
		assert.Contains(t, result, "```json\n"+row.value+"\n```")
		assert.Contains(t, result, row.report)
		assert.Contains(t, c.snapshot(), "Alive")
	}
}

func TestBeforeUnload(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": `<script>onbeforeunload = e => e.preventDefault()</script><input aria-label="Draft"><a href="/away">Leave</a>`, "/away": "<h1>Away</h1>"})
	c := connect(t)
	c.open(site.URL)
	c.fill("succeeded", "Draft", "unsaved")
	assert.Contains(t, c.click("succeeded", "Leave"), "# Open dialog\nbeforeunload")
	assert.NotContains(t, c.act("succeeded", "handle_dialog", args{"action": "dismiss"}), "navigat")
	for _, leave := range []args{{"url": site.URL + "/away"}, {"type": "reload"}, {"type": "back"}} {
		leave["handleBeforeUnload"] = "dismiss"
		assert.Contains(t, c.fails("navigate_page", leave), "its beforeunload dialog was dismissed")
		assert.Contains(t, c.snapshot(), "unsaved")
	}
	c.click("succeeded", "Leave")
	assert.Contains(t, c.act("succeeded", "handle_dialog", args{"action": "accept"}), "navigated to "+site.URL+"/away")

	c.visit("succeeded", site.URL)
	c.click("succeeded", "Draft")
	assert.Contains(t, c.visit("succeeded", site.URL+"/away"), "Accepted a dialog (beforeunload)")
}

func TestAPopupsDialogDoesNotHoldItsOpener(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/": `<button onclick="window.open('/popup')">Open</button>`, "/popup": "<script>alert('Popped')</script>"}).URL)
	assert.Contains(t, c.click("succeeded", "Open"), "page 2 is stopped at a dialog")
	c.ok("handle_dialog", args{"pageId": 2, "action": "accept"})
	assert.Contains(t, c.snapshot(), `button "Open"`)
}
