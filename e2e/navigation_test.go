package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestNavigationReportsWhereItEnded(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/": "<h1>Home</h1>", "/status/{code}": answerWithStatus, "/hop": redirectTo("/status/500"),
		"/script": "<script>location.replace('/')</script>", "/meta": `<meta http-equiv="refresh" content="0; url=/">`,
		"/onload": "<script>onload = () => setTimeout(() => location = '{{other}}/')</script>",
		"/empty":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) },
		"/json":   contentOfType("application/json", `{"a": 1}`), "/svg": contentOfType("image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg"><text y="20">Drawn</text></svg>`),
		"/xml": contentOfType("application/xml", "<feed><entry>One</entry></feed>"),
	})
	c := connect(t)
	for _, row := range [][2]string{
		{"/hop", site.URL + "/status/500 (HTTP 500)"}, {"/script", site.URL + "/ (HTTP 200)"}, {"/meta", site.URL + "/ (HTTP 200)"},
		{"/onload", site.Other + "/ (HTTP 200)"}, {"/empty", site.URL + "/empty (HTTP 404)"},
		{"/json", site.URL + "/json"}, {"/svg", site.URL + "/svg"}, {"/xml", site.URL + "/xml"},
		{"/", site.URL + "/ (HTTP 200)"}, {"/#part", site.URL + "/#part"}, {"/#part", site.URL + "/#part"},
	} {
		c.row(row[0][1:], func(t *testing.T, c *client) {
			result := c.ok("navigate_page", args{"url": site.URL + row[0]})
			assert.Contains(t, lastLine(result), "navigated to "+row[1])
			assert.Contains(t, c.snapshot(), "RootWebArea")
		})
	}
	for url, cause := range map[string]string{
		"http://nowhere.invalid/": "ERR_NAME_NOT_RESOLVED", site.URL + "/status/204": "the server sent no content",
		"example.test": "not an absolute URL", "chrome://version": "a page of the browser itself", "http://": "URL",
	} {
		assert.Contains(t, c.fails("navigate_page", args{"url": url}), cause)
		c.visit("succeeded", site.URL)
	}
	assert.Contains(t, c.fails("navigate_page", nil), "Input validation error")
	if inPersonsBrowser() {
		assert.Contains(t, c.fails("navigate_page", args{"url": "data:text/html,<h1>Inline</h1>"}), "cannot work with --extension")
	} else {
		c.visit("succeeded", "data:text/html,<h1>Inline</h1>")
		assert.Contains(t, c.snapshot(), `heading "Inline"`)
	}
	c.visit("succeeded", "about:blank")
}

func TestHistory(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/a": `<button onclick="history.pushState(0, '', '/pushed')">Push</button>`, "/b": `<iframe src="/inner"></iframe><script>document.write(` + "`<iframe src='//127.0.0.1:${location.port}/inner'></iframe>`" + `)</script>`, "/inner": "<h1>Inner</h1>"})
	c := connect(t)
	c.open(site.URL + "/a")
	assert.Contains(t, c.click("succeeded", "Push"), "Page navigated to "+site.URL+"/pushed.")
	travel := func(way, to string) {
		assert.Contains(t, lastLine(c.act("succeeded", "navigate_page", args{"type": way})), "navigated to "+to)
		c.holds("location.href", to)
	}
	travel("back", site.URL+"/a")
	travel("forward", site.URL+"/pushed")
	travel("back", site.URL+"/a")
	c.visit("succeeded", site.Other+"/b")
	travel("back", site.URL+"/a")
	travel("forward", site.Other+"/b")
	assert.Equal(t, 2, strings.Count(c.snapshot(), "Inner"), "a page from the back/forward cache has its frames")
	travel("reload", site.Other+"/b")
	assert.Contains(t, c.fails("navigate_page", args{"type": "forward"}), "the history has no page to go forward to")
}

func TestReloadAndInitScript(t *testing.T) {
	t.Parallel()
	var served atomic.Int32
	site := serve(t, routes{
		"/": `<script src="/cached.js"></script><script>seen = window.early ?? 'nothing'</script>`,
		"/cached.js": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "max-age=3600")
			contentOfType("text/javascript", fmt.Sprint("version = ", served.Add(1)))(w, r)
		},
	})
	c := connect(t)
	c.act("succeeded", "navigate_page", args{"url": site.URL, "initScript": "early = 'mine'"})
	c.holds("[seen, version]", []any{"mine", 1})
	assert.Regexp(t, "^Successfully reloaded", c.act("succeeded", "navigate_page", args{"type": "reload"}))
	c.holds("[seen, version]", []any{"nothing", 1})
	c.act("succeeded", "navigate_page", args{"type": "reload", "ignoreCache": true})
	c.holds("version", 2)
}

func TestANavigationThatTimesOutLeavesAWorkingPage(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": "<h1>Home</h1>", "/never": newGate("")})
	c := connect(t)
	c.open(site.URL)
	started := time.Now()
	assert.Contains(t, c.fails("navigate_page", args{"url": site.URL + "/never", "timeout": 500}), "did not load within 500 ms")
	assert.Less(t, time.Since(started), 8*time.Second, "the default limit was used")
	assert.Contains(t, c.snapshot(), "Home")
	c.visit("succeeded", site.URL)
}

func TestASlowApplicationKeepsItsNewPage(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open("about:blank")
	for name, start := range map[string]string{
		"waiting for its code": `<script src="/code"></script>`,
		"busy":                 `<script>const x = new XMLHttpRequest(); x.open('GET', '/code', false); x.send()</script>`,
	} {
		c.row(name, func(t *testing.T, c *client) {
			code := newGate("")
			site := serve(t, routes{"/": start + "<h1>Started</h1>", "/code": code})
			result := c.act("succeeded", "new_page", args{"url": site.URL, "timeout": 2000})
			assert.Contains(t, lastLine(result), "; the page is still loading")
			assert.Regexp(t, site.URL+`\S* \[selected\]`, result)
			code.open()
			assert.Contains(t, c.ok("wait_for", args{"text": []string{"Started"}}), `heading "Started"`)
		})
	}
}

func TestAParsedPageThatIsStillLoadingIsKept(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/never": newGate(""), "/image": `<h1>Usable</h1><img src="/never">`, "/frame": `<h1>Usable</h1><iframe src="/never"></iframe>`,
		"/deferred": `<h1>Usable</h1><script defer src="/never"></script>`, "/wall": `<h1>Sign in</h1><input type="password"><img src="/never">`,
	})
	c := connect(t)
	for _, row := range [][2]string{{"new_page", "/image"}, {"navigate_page", "/frame"}, {"navigate_page", "/deferred"}} {
		c.row(row[1][1:], func(t *testing.T, c *client) {
			result := c.ok(row[0], args{"url": site.URL + row[1], "timeout": 2000})
			assert.Contains(t, lastLine(result), "succeeded - navigated to "+site.URL+row[1]+" (HTTP 200); the page is still loading")
			assert.Contains(t, c.snapshot(), `heading "Usable"`)
		})
	}
	assert.Contains(t, c.act("needs_human", "navigate_page", args{"url": site.URL + "/wall", "timeout": 2000}), "; the page is still loading")
	assert.Contains(t, c.fails("new_page", args{"url": site.URL + "/never", "timeout": 500}), "did not load within 500 ms")
}

func TestOldUIDsHitNothing(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<button onclick="document.title = 'Hit'">Go</button>`)
	assert.Contains(t, c.fails("click", args{"uid": "e1"}), "has no snapshot yet")
	old := c.uid("Go")
	c.eval(`document.body.prepend(document.createElement('input'))`)
	assert.Equal(t, old, c.uid("Go"))
	c.ok("navigate_page", args{"type": "reload"})
	for range 2 { // before the new document's snapshot, and after
		for tool, arguments := range map[string]args{
			"click": {"uid": old}, "hover": {"uid": old}, "scroll": {"uid": old}, "fill": {"uid": old, "value": "x"},
			"take_snapshot": {"uid": old}, "take_screenshot": {"uid": old}, "evaluate_script": {"function": "e => e.click()", "args": []string{old}},
		} {
			assert.Contains(t, c.fails(tool, arguments), "Take a new snapshot", tool)
		}
		assert.NotEqual(t, old, c.uid("Go"))
	}
	assert.Contains(t, c.fails("click", args{"uid": "1_2"}), "is not a uid")
	c.holds("document.title", "")
}

func TestWaitFor(t *testing.T) {
	t.Parallel()
	held := newGate("<h1>Next page</h1>")
	c := connect(t)
	c.open(serve(t, routes{"/held": held, "/": `<p>Two <b>parts</b></p><p hidden id="secret">Hidden</p><button aria-label="By name"></button>
		<div><template shadowrootmode="closed">In a closed root</template></div><script>// In a script</script>
		<button onclick="secret.hidden = false">Show</button>`}).URL)
	for _, text := range []string{"Two parts", "Hidden", "By name", "In a closed root"} {
		assert.Contains(t, c.ok("wait_for", args{"text": []string{"Absent", text}}), `Element matching one of ["Absent","`+text+`"] found.`+"\n## Latest page snapshot")
	}
	assert.Contains(t, c.fails("wait_for", args{"text": []string{"two parts", "In a script"}, "timeout": 200}), "timed out after 200 ms")
	assert.Contains(t, c.fails("wait_for", args{"text": []string{"Hidden"}, "visible": true, "timeout": 200}), "timed out")
	assert.Contains(t, c.fails("wait_for", args{"text": []string{}}), "Input validation error")

	show := c.uid("Show")
	shown := c.later(bounded(t), "wait_for", args{"text": []string{"Hidden"}, "visible": true})
	c.ok("click", args{"uid": show})
	assert.Contains(t, receive(t, shown).Text, "found.")

	c.ok("evaluate_script", args{"function": "() => void setTimeout(() => location = '/held', 50)", "waitForStableDom": false})
	receive(t, held.reached)
	arrived := c.later(bounded(t), "wait_for", args{"text": []string{"Next page"}})
	held.open()
	assert.Contains(t, receive(t, arrived).Text, `heading "Next page"`)
}
