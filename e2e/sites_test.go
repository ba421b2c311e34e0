package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const denial = "the user has denied agents the site localhost. Do not try to get there another way"

// visits notes the paths under /there/ that have been asked for.
type visits struct {
	mu    sync.Mutex
	paths []string
}

func (v *visits) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v.mu.Lock()
	v.paths = append(v.paths, r.URL.Path)
	v.mu.Unlock()
	if r.Header.Get("Upgrade") == "" {
		html(`<title>There</title><h1>Private text</h1>`)(w, r)
	} else if socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}); err == nil {
		_ = socket.Write(r.Context(), websocket.MessageText, []byte("hello"))
		_ = socket.Close(websocket.StatusNormalClosure, "")
	}
}

func (v *visits) seen() []string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return append([]string{}, v.paths...)
}

// crossroads has every way from one site to another.
func crossroads(t *testing.T) (site, *visits) {
	there := new(visits)
	return serve(t, routes{
		"/": `<title>Here</title><a href="{{other}}/there/link">Link</a> <a href="/away">Redirect</a> <a target="_blank" href="{{other}}/there/popup">Popup</a>
			<button onclick="setTimeout(() => location = '{{other}}/there/script', 20)">Script</button>
			<form action="{{other}}/there/form" method="post"><button>Form</button></form>`,
		"/framed": `<h1>Around</h1><iframe src="{{other}}/there/frame"></iframe>`,
		"/away": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/there/redirect", http.StatusFound)
		},
		"/there/": there,
	}), there
}

func (c *client) awaitQuestion(site string) {
	c.t.Helper()
	eventually(c.t, "the person is asked about "+site, func() bool {
		questions := c.session().Questions
		return len(questions) == 1 && questions[0].Site == site
	})
}

func TestADeniedSiteIsReachedInNoWay(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site, there := crossroads(t)
	c := m.connect(t)
	c.open(site.URL)
	assert.Contains(t, m.succeeds(t, "sites", "deny", "HTTPS://LocalHost:8080/some/path"), "may not use localhost")

	for _, url := range []string{site.Other + "/there/", strings.ToUpper(site.Other), "view-source:" + site.Other, strings.Replace(site.Other, "//", "//%zz@", 1), site.URL + "/away"} {
		assert.Contains(t, c.fails("navigate_page", args{"url": url}), denial, url)
		assert.Contains(t, c.fails("new_page", args{"url": url}), denial, url)
	}
	for _, way := range []string{`link "Link"`, `link "Redirect"`, `link "Popup"`, `button "Script"`, `button "Form"`} {
		assert.Contains(t, c.fails("click", args{"uid": c.uid(way)}), denial, way)
		assert.Equal(t, `"Here"`, c.eval("document.title"), way)
	}
	eventually(t, "the refused popup has closed", func() bool { return len(c.session().Pages) == 1 })
	assert.Contains(t, c.ok("navigate_page", args{"url": site.URL + "/framed"}), "a frame in page 1 was not loaded: "+denial)
	assert.NotContains(t, c.snapshot(), "Private")

	raw := dialCDP(t, c.cdpURL())
	_, page := raw.firstPage()
	assert.Contains(t, raw.refused(page, "Page.navigate", args{"url": site.Other + "/there/cdp"}), denial)
	assert.Contains(t, raw.refused("", "Target.createTarget", args{"url": site.Other + "/there/cdp"}), denial)
	assert.Contains(t, raw.refused(page, "IndexedDB.requestDatabaseNames", args{"securityOrigin": site.Other}), denial)
	assert.Contains(t, raw.ok(page, "Page.navigate", args{"url": site.URL + "/away"}), "ERR_ABORTED")
	assert.Empty(t, there.seen())

	m.succeeds(t, "sites", "forget", "localhost")
	c.act("succeeded", "navigate_page", args{"url": site.URL + "/away"})
}

func TestASiteThatIsDeniedLaterCanNoLongerBeRead(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site, _ := crossroads(t)
	c := m.connect(t)
	framed := c.open(site.URL + "/framed")
	inFrame := c.uid("Private text")
	c.eval(`document.cookie = 'here=1'`)
	c.open(site.Other + "/there/")
	c.eval(`document.cookie = 'there=1'`)
	raw := dialCDP(t, c.cdpURL())
	assert.Contains(t, raw.ok("", "Storage.getCookies", nil), `"there"`)

	m.succeeds(t, "sites", "deny", "localhost")
	for tool, arguments := range map[string]args{
		"take_snapshot": nil, "read_page": nil, "take_screenshot": nil, "list_network_requests": nil, "evaluate_script": {"function": "() => 1"}, "navigate_page": {"type": "reload"},
	} {
		assert.Contains(t, c.fails(tool, arguments), denial, tool)
	}
	assert.NotContains(t, c.ok("take_snapshot", args{"pageId": framed}), "Private")
	assert.NotContains(t, c.ok("read_page", args{"pageId": framed}), "Private")
	assert.Contains(t, c.fails("click", args{"pageId": framed, "uid": inFrame}), denial)
	cookies := raw.ok("", "Storage.getCookies", nil)
	assert.Contains(t, cookies, `"here"`)
	assert.NotContains(t, cookies, `"there"`)
	eventually(t, "the endpoint has lost sight of the page", func() bool { return !strings.Contains(raw.ok("", "Target.getTargets", nil), "localhost") })
	c.act("succeeded", "navigate_page", args{"url": site.URL})
}

func TestADeniedSiteLeavesNothingInATabsLists(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{
		"/":     `<script>console.log('Public log')</script>`,
		"/bank": `<title>Private title</title><script>console.log('Private log'); fetch('/private-data')</script>`,
	})
	c := m.connect(t)
	c.open(site.Other + "/bank")
	request := find(t, `reqid=(\d+) \S+ \S+/private-data`, c.ok("list_network_requests", nil))
	message := find(t, `msgid=(\d+) \S+ Private log`, c.ok("list_console_messages", nil))
	m.succeeds(t, "sites", "deny", "localhost")
	assert.NotContains(t, c.ok("list_pages", nil), "Private")

	c.ok("navigate_page", args{"url": site.URL})
	lists := c.ok("list_network_requests", args{"includePreservedRequests": true}) + c.ok("list_console_messages", args{"includePreservedMessages": true})
	assert.NotRegexp(t, "(?i)private|bank", lists)
	assert.Regexp(t, "(?s)GET "+site.URL+".*Public log", lists)
	assert.Contains(t, c.fails("get_network_request", args{"reqid": request}), "no request")
	assert.Contains(t, c.fails("get_console_message", args{"msgid": message}), "no message")
}

func TestANewSiteWaitsForThePersonsAnswer(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site, there := crossroads(t)
	c := m.connect(t, "--sites=ask")

	opening := c.later(bounded(t), "new_page", args{"url": site.URL})
	c.awaitQuestion("127.0.0.1")
	assert.Contains(t, m.succeeds(t, "status"), "asks to use 127.0.0.1")
	m.succeeds(t, "sites", "allow", site.URL)
	assert.Contains(t, receive(t, opening).Text, "Verdict: succeeded")

	clicking := c.later(bounded(t), "click", args{"uid": c.uid(`link "Redirect"`)})
	c.awaitQuestion("localhost")
	m.succeeds(t, "sites", "deny", "localhost")
	assert.Contains(t, receive(t, clicking).Text, denial)
	assert.Empty(t, there.seen())

	m.succeeds(t, "sites", "forget", "localhost")
	clicking = c.later(bounded(t), "click", args{"uid": c.uid(`link "Link"`)})
	c.awaitQuestion("localhost")
	m.succeeds(t, "sites", "allow", "localhost")
	assert.Contains(t, receive(t, clicking).Text, "Verdict: succeeded - navigated to "+site.Other+"/there/link")
	assert.Empty(t, c.session().Questions)
}

func TestAQuestionOutlivesTheCallThatNobodyAnswered(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site, there := crossroads(t)
	m.succeeds(t, "sites", "allow", "127.0.0.1")
	direct, linked, redirected := m.connect(t, "--sites=ask"), m.connect(t, "--sites=ask"), m.connect(t, "--sites=ask")
	linked.open(site.URL)
	calls := map[*client]<-chan result{
		direct:     direct.later(bounded(t), "new_page", args{"url": site.Other + "/there/"}),
		linked:     linked.later(bounded(t), "click", args{"uid": linked.uid(`link "Link"`)}),
		redirected: redirected.later(bounded(t), "navigate_page", args{"url": site.URL + "/away"}),
	}
	for c, call := range calls {
		ended := receive(t, call)
		assert.False(t, ended.IsError, ended.Text)
		assert.Regexp(t, `^Verdict: needs_human - .*has not yet said whether agents may use localhost`, lastLine(ended.Text))
		assert.Len(t, c.session().Questions, 1)
	}
	assert.Empty(t, there.seen())
	assert.Contains(t, m.succeeds(t, "sites", "list"), "?      localhost")
}

func TestSiteRulesLastAndADamagedFileAllowsNothing(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site, _ := crossroads(t)
	m.succeeds(t, "sites", "deny", "Example.COM")
	m.succeeds(t, "sites", "allow", "*.docs.example.com/")
	m.succeeds(t, "stop")
	assert.Equal(t, "allow  docs.example.com\ndeny   example.com\n", m.succeeds(t, "sites", "list"))
	for _, typed := range []string{"not a site", "a.example,b.example"} {
		assert.Contains(t, m.run(t, "sites", "deny", typed).stderr, "is not a site")
	}

	path := filepath.Join(m.State(), "sites.json")
	damaged := readFile(t, path)[:20]
	writeFile(t, m.State(), "sites.json", damaged)
	c := m.connect(t)
	assert.Contains(t, c.fails("new_page", args{"url": site.URL}), "sites.json cannot be read")
	assert.Contains(t, m.run(t, "sites", "allow", "a.com").stderr, "sites.json cannot be read")
	assert.Equal(t, damaged, readFile(t, path))

	writeFile(t, m.State(), "sites.json", "\ufeff{\"version\": 1,\r\n\r\n\"sites\": {\"http://LOCALHOST/\": \"Deny\"}}\r\n")
	c.open(site.URL)
	assert.Contains(t, c.fails("new_page", args{"url": site.Other}), denial)
}

func TestURLPatternsCoverSubresources(t *testing.T) {
	t.Parallel()
	for flag, pattern := range map[string]string{"blockedUrlPattern": "*://localhost:*/*", "allowedUrlPattern": "*://127.0.0.1:*/*"} {
		site, there := crossroads(t)
		c := connect(t, "--"+flag, pattern)
		c.open(site.URL)
		for _, prefix := range []string{"", "View-Source:"} {
			assert.Contains(t, c.fails("navigate_page", args{"url": prefix + site.Other + "/there/"}), "--"+flag)
		}
		assert.Contains(t, c.fails("click", args{"uid": c.uid(`link "Popup"`)}), "--"+flag)
		reach := func(origin string) string {
			return c.eval(fmt.Sprintf(`{
				fetch: await fetch('%[1]s/there/fetch', {mode: 'no-cors'}).then(() => true, () => false),
				worker: await new Promise(resolve => new Worker(URL.createObjectURL(new Blob([
					"fetch('%[1]s/there/worker', {mode: 'no-cors'}).then(() => true, () => false).then(postMessage)"]))).onmessage = e => resolve(e.data)),
				workerSocket: await new Promise(resolve => new Worker(URL.createObjectURL(new Blob([
					"Object.assign(new WebSocket('%[1]s/there/socket'), {onmessage: () => postMessage(true), onclose: () => postMessage(false)})"]))).onmessage = e => resolve(e.data)),
				socket: await new Promise(resolve => Object.assign(new WebSocket('%[1]s/there/socket'), {onmessage: () => resolve(true), onclose: () => resolve(false)})),
			}`, origin))
		}
		assert.JSONEq(t, `{"fetch": false, "worker": false, "workerSocket": false, "socket": false}`, reach(site.Other), flag)
		c.ok("emulate", args{"networkConditions": "Fast 4G"})
		assert.NotContains(t, reach(site.Other), "true", flag)
		assert.Empty(t, there.seen(), flag)
		assert.JSONEq(t, `{"fetch": true, "worker": true, "workerSocket": true, "socket": true}`, reach(site.URL), flag)
	}
	refused := shared(t).run(t, "tabs", "--blockedUrlPattern", "example.com")
	require.Equal(t, 2, refused.code)
	assert.Contains(t, refused.stderr, "is no URL pattern")
}
