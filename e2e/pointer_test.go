package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestButtonsModifiersAndPositions(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/other": "<h1>Other</h1>", "/": `<a href="/other">Link</a><input aria-label="Field"><div style="height: 1500px"></div>
		<canvas id="pad" aria-label="Pad" width="400" height="1200" style="display: block"></canvas><p id="log"></p><script>
		const note = e => log.textContent = [e.type, e.button, e.offsetX, e.offsetY, e.ctrlKey, e.shiftKey].join(' ');
		pad.onclick = pad.oncontextmenu = pad.onmousemove = note;</script>`}).URL)
	for _, row := range []struct {
		tool string
		more args
		want string
	}{
		{"click", args{"position": "10,1100"}, "click 0 10 1100 false false"},
		{"click", args{"position": "50%,1%", "modifiers": []string{"Ctrl", "shift"}}, "click 0 200 12 true true"},
		{"click", args{"position": "5,5", "button": "right"}, "contextmenu 2 5 5 false false"},
		{"hover", args{"position": "30, 40"}, "mousemove 0 30 40 false false"},
	} {
		row.more["uid"] = "css=#pad"
		c.act("succeeded", row.tool, row.more)
		c.holds("log.textContent", row.want)
	}
	assert.Contains(t, c.fails("click", args{"uid": "css=#pad", "position": "500,5"}), "which is 400x1200")

	c.ok("click", args{"uid": "Field"})
	c.act("succeeded", "press_key", args{"key": "a", "repeat": 3})
	c.press("succeeded", "Control+a")
	c.ok("click", args{"uid": "Field", "button": "middle"})
	c.holds("document.querySelector('input').value", "aaa")
	assert.Contains(t, c.act("succeeded", "click", args{"uid": "Link", "modifiers": []string{"Control"}}), "## Opened pages")
}

func TestDragByOffsetOrPath(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<body style="margin: 0"><div draggable="true" style="width: 60px; height: 20px" ondragstart="event.dataTransfer.setData('text', 'x')">Node</div>
		<canvas id="pad" width="300" height="200" style="display: block" ondragover="event.preventDefault()" ondrop="note(event)" onmousedown="points = []" onmouseup="note(event)"
			onmousemove="event.buttons && points.push(event.offsetX + ',' + event.offsetY)"></canvas><p id="log"></p><script>note = e => log.textContent = e.offsetX + ',' + e.offsetY</script>`)
	c.act("succeeded", "drag", args{"from_uid": "Node", "to_uid": "css=#pad", "offset": "130,70"})
	c.holds("log.textContent", "130,70")
	c.act("succeeded", "drag", args{"from_uid": "css=#pad", "offset": "-40,25"})
	c.holds("log.textContent", "110,125")
	c.act("succeeded", "drag", args{"from_uid": "css=#pad", "position": "10,10", "path": []string{"50,0", "50,60"}})
	c.holds("[log.textContent, points.includes('60,10'), points.every(p => /^60,|,10$/.test(p))]", []any{"60,70", true, true})
	assert.Contains(t, c.fails("drag", args{"from_uid": "Node"}), "or else offset or path")
}

func TestWaitingForWhatIsNotAText(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<p id="spinner">Loading</p><p>Done is a word</p><table><tr><td>Job A<td id="a">Running<td><button>Stop</button><tr><td>Job B<td>Done<td><button>Stop</button></table>`)
	for _, row := range []struct {
		wait         args
		script, want string
	}{
		{args{"text": "Loading", "gone": true}, "spinner.hidden = true", `shows none of ["Loading"]`},
		{args{"text": "Done", "within": "Job A"}, "a.textContent = 'Done now'", `"Done now"`},
		{args{"uid": "dialog"}, `document.body.insertAdjacentHTML('beforeend', '<div id=box role=dialog aria-label=Hello></div>')`, `dialog "Hello"`},
		{args{"uid": "dialog", "gone": true}, "box.remove()", "no longer shows"},
		{args{"url": "/orders/*/paid"}, "history.pushState(0, '', '/orders/7/paid')", "/orders/7/paid."},
		{args{"console": "ready"}, "console.log('app ready')", "[log] app ready"},
	} {
		row.wait["includeSnapshot"], row.wait["timeout"] = false, 300
		assert.Contains(t, c.fails("wait_for", row.wait), "timed out")
		delete(row.wait, "timeout")
		waiting := c.later(t.Context(), "wait_for", row.wait)
		c.eval("void (" + row.script + ")")
		result := receive(t, waiting)
		assert.Contains(t, result.Text, row.want)
		assert.NotContains(t, result.Text, "Job B")
	}
	assert.Contains(t, c.fails("wait_for", args{"gone": true}), "needs text or uid")
}
