package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/target"
	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/browser/cdp"
)

// tap stands between the daemon and a browser, and notes what passes.
type tap struct {
	URL     string
	consent *gate

	mu          sync.Mutex
	connections []http.Header
	commands    []string
}

func newTap(t *testing.T, endpoint string) *tap {
	tapped := &tap{consent: newGate("")}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tapped.note(func() { tapped.connections = append(tapped.connections, r.Header) })
		tapped.consent.arrive()
		<-tapped.consent.opened
		daemon, errDaemon := websocket.Accept(w, r, nil)
		browser, _, errBrowser := websocket.Dial(t.Context(), endpoint, nil) //nolint:bodyclose // the library closes it
		if errDaemon != nil || errBrowser != nil {
			return
		}
		relay := func(from, to *websocket.Conn) {
			defer to.CloseNow() //nolint:errcheck // either side may be first
			for from.SetReadLimit(-1); ; {
				kind, message, err := from.Read(t.Context())
				if from == daemon {
					tapped.note(func() { tapped.commands = append(tapped.commands, string(message)) })
				}
				if err != nil || to.Write(t.Context(), kind, message) != nil {
					return
				}
			}
		}
		go relay(browser, daemon)
		relay(daemon, browser)
	}))
	t.Cleanup(server.Close)
	t.Cleanup(tapped.consent.open)
	tapped.URL = "ws" + strings.TrimPrefix(server.URL, "http") + "/grid?token=hidden"
	return tapped
}

func (p *tap) note(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *tap) sent() (all string) {
	p.note(func() { all = strings.Join(p.commands, "\n") })
	return all
}

func TestAgentsWorkBesideAPersonsManyTabs(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	var loads sync.Map
	site := account(t, routes{
		"/tab/{n}": func(w http.ResponseWriter, r *http.Request) {
			_, again := loads.LoadOrStore(r.PathValue("n"), true)
			assert.False(t, again, "tab %s was reloaded", r.PathValue("n"))
			html(`<title>Theirs `+r.PathValue("n")+`</title><button onclick="document.title += ' touched'">Touch</button><a href="/draft" target="_blank">Write</a>`)(w, r)
		},
		"/draft": `<title>Draft</title>`,
		"/busy":  `<title>Theirs busy</title><script>setTimeout(() => { for (;;); }, 500)</script>`,
		"/work":  `<title>Work</title><input aria-label="Note"><a href="/" target="_blank">Pop</a><div style="height: 3000px"></div>`,
	})
	person := startPersonsBrowser(t, m, "--process-per-site")
	person.open(site.URL + "/in/person")
	var theirs []target.ID
	count := sized(20, 100)
	for n := range count {
		theirs = append(theirs, person.open(fmt.Sprintf("%s/tab/%d.", site.URL, n)))
	}
	busy := person.open(site.Other + "/busy")
	eventually(t, "the person's tabs have loaded", func() bool { return len(person.tabs("Theirs")) == count+1 })
	person.use(theirs[0]).do("Page.setWebLifecycleState", args{"state": "frozen"})

	tapped := newTap(t, person.endpoint)
	tapped.consent.open()
	flags := []string{"--sites=allow", "--wsEndpoint", tapped.URL, "--wsHeaders", `{"Authorization": "Bearer hidden"}`}
	a, b := m.connect(t, flags...), m.connect(t, flags...)
	assert.Equal(t, "## Pages\n1: about:blank [selected]", a.ok("list_pages", nil))
	assert.Equal(t, signedInAs("person"), a.whoIs(site.URL))
	listed := a.ok("list_pages", args{"scope": "user"})
	assert.Equal(t, count+1, strings.Count(listed, ": Theirs "))
	assert.NotContains(t, listed, "person with")
	cdp.Post(person.root, target.CloseTarget, target.CloseTargetParams{TargetID: busy}) // it has had its chance to hold us up

	a.open(site.URL + "/work")
	a.act("succeeded", "fill", args{"uid": a.uid("textbox"), "value": "a note"})
	for tool, arguments := range map[string]args{
		"take_screenshot": nil, "scroll": nil, "press_key": {"key": "a"}, "hover": {"uid": a.uid("Pop")}, "select_page": {"pageId": 2},
		"resize_page": {"width": 800, "height": 600}, "emulate": {"geolocation": "1,2"}, "list_console_messages": nil,
	} {
		a.ok(tool, arguments)
	}
	assert.Contains(t, a.act("succeeded", "click", args{"uid": a.uid("Pop")}), "## Opened pages\n3: person with")
	for _, id := range theirs {
		assert.NotContains(t, tapped.sent(), id)
	}
	assert.NotRegexp(t, `bringToFront|activateTarget`, tapped.sent())

	assert.Contains(t, a.fails("claim_page", args{"match": "/tab/1"}), "11 of the user's tabs match")
	assert.Contains(t, a.ok("claim_page", args{"match": "/tab/17."}), "4: Theirs 17.")
	assert.Contains(t, b.fails("claim_page", args{"match": "/tab/17."}), "none of the user's tabs")
	a.act("succeeded", "click", args{"uid": a.uid("Touch")})
	assert.Len(t, a.call("take_screenshot", nil).Images, 1)
	assert.Contains(t, a.fails("close_page", args{"pageId": 4}), "release_page")
	a.act("succeeded", "click", args{"uid": a.uid("Write")})
	a.ok("release_page", args{"pageId": 4})
	assert.Contains(t, b.ok("claim_page", args{"match": find(t, `(\w+): Theirs 17. touched`, b.ok("list_pages", args{"scope": "user"}))}), "1: Theirs 17. touched")
	a.ok("release_page", args{"pageId": 2})

	person.use(person.open(site.Other + "/in/person")).await(`!!localStorage.token`)
	saved := m.succeeds(t, "login", "--from", a.session().ID)
	assert.Contains(t, saved, "127.0.0.1: 1 cookie")
	assert.NotContains(t, saved, "localhost", "the session has not been there")

	for _, storage := range []string{"fork", "blank"} {
		c := m.connect(t, append(flags, "--storage="+storage)...)
		assert.Equal(t, map[string]string{"fork": "person with no token", "blank": signedOut}[storage], c.whoIs(site.URL))
		assert.Contains(t, c.fails("list_pages", args{"scope": "user"}), "--storage=shared")
		assert.Contains(t, c.fails("release_page", nil), "--storage=shared")
		require.NoError(t, c.Leave())
	}
	a.Kill()
	eventually(t, "the agent's own tabs have closed", func() bool { return len(person.tabs("person with")) == 0 })
	m.connect(t, flags...).open(site.URL)
	assert.NotContains(t, m.succeeds(t, "status", "--json")+m.stored(t), "hidden")
	m.succeeds(t, "stop")

	assert.Len(t, person.tabs("Theirs"), count, "the borrowed one too")
	assert.Len(t, person.tabs("Work"), 1, "it was given to the person")
	assert.Len(t, person.tabs("Draft"), 1, "a tab of the person's has opened it")
	assert.Empty(t, person.tabs("person with"))
	require.Len(t, tapped.connections, 1)
	assert.Equal(t, "Bearer hidden", tapped.connections[0].Get("Authorization"))
}

func TestTheWaitForConsentIsExplainedAndAskedOnce(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	person := startPersonsBrowser(t, m)
	tapped := newTap(t, person.endpoint)
	r := m.connectRaw(t, "{}", "--wsEndpoint", tapped.URL)
	r.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"list_pages","_meta":{"progressToken":1}}}`)
	second := m.connect(t, "--wsEndpoint", tapped.URL).later(t.Context(), "list_pages", nil)
	answer := r.next()
	for !strings.Contains(string(answer.Params), "press Allow") {
		answer = r.next()
	}
	assert.Equal(t, "connecting", m.status(t).Browsers[0].State)
	tapped.consent.open()
	for answer.ID == nil {
		answer = r.next()
	}
	assert.Contains(t, string(answer.Result), "about:blank")
	assert.Contains(t, receive(t, second).Text, "about:blank")
	tapped.note(func() { assert.Len(t, tapped.connections, 1) })
}

func TestEveryWayToOneChromeSharesAConnection(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	assert.Contains(t, m.connect(t, "--autoConnect").fails("list_pages", nil), "chrome://inspect/#remote-debugging")
	person := startPersonsBrowser(t, m)
	for _, flag := range []string{"--autoConnect", "--browserUrl=http://localhost:" + find(t, `:(\d+)/`, person.endpoint), "--wsEndpoint=" + person.endpoint} {
		assert.Contains(t, m.connect(t, flag).ok("list_pages", nil), "about:blank")
	}
	assert.Equal(t, 1, strings.Count(m.log(t), "browser connected"))
	var status struct{ Sessions []struct{ Storage string } }
	require.NoError(t, json.Unmarshal([]byte(m.succeeds(t, "status", "--json")), &status))
	assert.Equal(t, "shared", status.Sessions[0].Storage)

	notChrome := serve(t, routes{})
	assert.Contains(t, m.connect(t, "--browserUrl", notChrome.URL).fails("list_pages", nil), "names no WebSocket")
}
