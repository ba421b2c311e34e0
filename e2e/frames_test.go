package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFramesAreCoveredByEveryTool(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/same":   `<div style="height: 2000px"></div><iframe src="/child" style="border: 9px solid; padding: 7px"></iframe>`,
		"/other":  `<div style="height: 2000px"></div><iframe src="{{other}}/child" style="transform: scale(.8)"></iframe>`,
		"/nested": `<iframe src="{{other}}/back" width="500" height="400"></iframe>`,
		"/back":   `<p style="height: 600px"></p><iframe id="inner"></iframe><script>inner.src = location.origin.replace('localhost', '127.0.0.1') + '/child'</script>`,
		"/child": `<input id="who" aria-label="Name" onclick=""><div style="height: 500px"></div>
			<button onclick="fetch('/data').then(r => r.text()).then(() => { out.textContent = 'Hello ' + who.value; console.log('from the child') })">Greet</button><p id="out"></p>
			<div role="img" aria-label="Swatch" style="width: 50px; height: 50px; background: rgb(0 200 0)"></div><a href="/data">Onward</a>`,
		"/data": "<h1>Arrived</h1>",
	})
	c := connect(t)
	for _, path := range []string{"/same", "/other", "/nested"} {
		c.row(path[1:], func(t *testing.T, c *client) {
			c.visit("succeeded", site.URL+path)
			c.fill("succeeded", `textbox "Name"`, "An")
			c.act("succeeded", "type_text", args{"text": "n"})
			c.click("succeeded", `button "Greet"`)
			assert.Contains(t, c.snapshot(), "Hello Ann")
			c.ok("wait_for", args{"text": []string{"Hello Ann"}})
			assert.Contains(t, c.ok("list_console_messages", nil), "[log] from the child")
			requests := c.ok("list_network_requests", nil)
			assert.Contains(t, c.ok("get_network_request", args{"reqid": find(t, `reqid=(\d+) GET \S+/data \[200\]`, requests)}), "Arrived")
			assert.Contains(t, c.ok("get_network_request", args{"reqid": find(t, `reqid=(\d+) GET \S+/child \[200\]`, requests)}), "Swatch")
			assert.Contains(t, c.ok("evaluate_script", args{"function": "field => location.pathname + field.value", "args": []string{c.uid(`"Name"`)}}), `"/childAnn"`)
			shot := picture(t, c.call("take_screenshot", args{"uid": c.uid("Swatch")}))
			for _, at := range []int{2, shot.Bounds().Dx() - 3} {
				red, green, _, _ := shot.At(at, at).RGBA()
				assert.Equal(t, []uint32{0, 200}, []uint32{red >> 8, green >> 8})
			}

			stale := c.uid("Greet")
			assert.Contains(t, c.click("succeeded", "Onward"), "a frame navigated")
			assert.Contains(t, c.snapshot(), `heading "Arrived"`)
			assert.Contains(t, c.fails("click", args{"uid": stale}), "Take a new snapshot")
		})
	}
}

func TestAFrameAndItsParentActOnEachOther(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/": `<script>onmessage = e => document.title = e.data</script><h1>Parent</h1><button onclick="frames[0].postMessage('Told', '*')">Tell</button>
			<iframe id="frame" src="{{other}}/child"></iframe><iframe srcdoc="<input aria-label=Inline>" sandbox></iframe>
			<div id="veil" hidden style="position: fixed; inset: 0">Veil</div>`,
		"/child": `<script>onmessage = e => out.textContent = e.data</script><p id="out"></p><input aria-label="Inner">
			<button onclick="parent.postMessage('Paid', '*')">Pay</button> <button onclick="parent.postMessage('Close', '*')">Close</button> <a href="/done" target="_top">Top</a>`,
		"/done": "<h1>Done</h1>",
	})
	c := connect(t)
	c.open(site.URL)
	c.click("succeeded", `"Pay"`)
	c.holds("document.title", "Paid")
	c.click("succeeded", `"Tell"`)
	assert.Contains(t, c.snapshot(), "Told")
	c.fill("succeeded", `"Inline"`, "sandboxed")
	assert.Contains(t, c.fails("evaluate_script", args{"function": "(a, b) => 0", "args": []string{c.uid("Parent"), c.uid(`"Pay"`)}}), "different frames")

	c.eval("veil.hidden = false")
	assert.Contains(t, c.fails("click", args{"uid": c.uid(`"Pay"`)}), "covered by div#veil")
	assert.Contains(t, c.fails("fill", args{"uid": c.uid(`"Inner"`), "value": "x"}), "covered by div#veil")
	c.eval("veil.hidden = true, onmessage = () => frame.remove()")
	c.click("succeeded", `"Close"`)
	assert.NotContains(t, c.snapshot(), "Pay")

	assert.NotContains(t, c.ok("navigate_page", args{"type": "reload"}), "still loading")
	assert.Contains(t, c.click("succeeded", `link "Top"`), "Page navigated to "+site.Other+"/done.")
}

func TestAnEditorThatIsAWholeFrame(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<iframe srcdoc="<body contenteditable aria-label=Body>Old"></iframe>`)
	c.fill("succeeded", `textbox "Body"`, "New")
	c.act("succeeded", "type_text", args{"text": "s"})
	c.holds("frames[0].document.body.innerText", "News")
}

func TestPopupsAreFollowedFromTheirStart(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/": `<a href="/hop" target="_blank">Redirected</a> <button onclick="setTimeout(() => window.open('/popup?late'), 1000)">Late</button>
			<button onclick="window.open().document.write('<h1>Written</h1>')">Blank</button>`,
		"/hop":   redirectTo("/popup"),
		"/popup": `<script>console.log('first line')</script><title>Popup</title><button onclick="window.close()">Close</button>`,
	})
	c := connect(t)
	c.open(site.URL)
	assert.Contains(t, c.click("succeeded", "Redirected"), "## Opened pages\n2: Popup ("+site.URL+"/popup)")
	assert.Contains(t, c.ok("list_console_messages", args{"pageId": 2}), "[log] first line")
	if !inPersonsBrowser() { // where a popup has a head start
		assert.Contains(t, c.ok("list_network_requests", args{"pageId": 2}), "reqid=1 GET "+site.URL+"/hop [302]\nreqid=2 GET "+site.URL+"/popup [200]")
	}
	c.ok("select_page", args{"pageId": 2})
	assert.Contains(t, c.click("succeeded", "Close"), "the page closed")

	c.ok("select_page", args{"pageId": 1})
	assert.Contains(t, c.click("succeeded", "Blank"), "1 popup opened")
	assert.Contains(t, c.ok("take_snapshot", args{"pageId": 3}), "Written")

	results := c.ok("click", args{"uid": c.uid("Late")})
	eventually(t, "the late popup is there", func() bool { return len(c.session().Pages) == 3 })
	results += c.snapshot() + c.snapshot()
	assert.Equal(t, 1, strings.Count(results, "## Opened pages\n4: "), results)
}
