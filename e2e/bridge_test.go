package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/target"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/extension"
)

const (
	groupsNow   = `(await chrome.tabGroups.query({})).map(g => g.title + ' ' + g.color).sort().join()`
	activeTabs  = `(await chrome.tabs.query({active: true})).map(t => t.id)`
	iconTitle   = `await chrome.action.getTitle({})`
	connectedUp = `document.getElementById('link').textContent === 'Connected'`
)

func isLetGo(tab *target.Info) bool { return !tab.Attached }

func (m *mux) extensionConnections(t *testing.T) int {
	return strings.Count(m.log(t), `"extension connected"`)
}

func TestExtensionAgentsWorkBesideThePerson(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site := account(t, routes{
		"/mail":  `<title>Inbox</title><h1>Private mail</h1><a href="/draft" target="_blank">Write</a>`,
		"/draft": `<title>Draft</title>`,
		"/work":  `<title>Work</title><a href="/popup" target="_blank">More</a><script>onbeforeunload = e => e.preventDefault()</script>`,
		"/popup": `<title>Work popup</title>`,
	})
	person := startWithExtension(t, m)
	person.use(person.open(site.URL + "/in/ada")).await(`!!localStorage.token`)
	person.open(site.URL + "/mail")
	person.awaitTabs("Inbox", 1)
	popup := person.popup()
	inFront := popup.eval(activeTabs)
	assert.Equal(t, `"cdmcp-mux: connected"`, popup.eval(iconTitle))

	a, b := m.connect(t, "--extension", "--session=alpha"), m.connect(t, "--extension", "--session=beta")
	asking := a.later(t.Context(), "new_page", args{"url": site.URL + "/work"})
	popup.await(iconTitle + ` === 'cdmcp-mux: needs you'`)
	popup.press("Allow 127.0.0.1")
	require.False(t, receive(t, asking).IsError)
	assert.Equal(t, signedInAs("ada"), b.whoIs(site.URL))
	popup.await(`/^alpha \w+,beta \w+$/.test(` + groupsNow + `)`)
	assert.NotEmpty(t, a.call("take_screenshot", nil).Images)
	assert.Equal(t, inFront, popup.eval(activeTabs), "agents take no focus")
	assert.False(t, person.tabs("Inbox")[0].Attached)
	assert.NotRegexp(t, "Inbox|Work", b.ok("list_pages", nil))

	assert.Contains(t, a.ok("click", args{"uid": a.uid(`link "More"`)}), "/popup")
	popup.await(`(await chrome.tabs.query({title: 'Work*'})).filter(t => t.groupId > 0).length === 2`)
	popup.await(`JSON.stringify(` + activeTabs + `) === '` + inFront + `'`)
	persons := b.ok("list_pages", args{"scope": "user"})
	assert.Contains(t, persons, "Inbox")
	assert.NotRegexp(t, "Work|chrome-extension", persons)

	b.ok("claim_page", args{"match": "inbox"})
	assert.Contains(t, b.snapshot(), "Private mail")
	assert.Contains(t, a.fails("claim_page", args{"match": "inbox"}), "none of the user's tabs")
	popup.await(`document.body.innerText.includes('Yours: Inbox')`)
	assert.Contains(t, b.ok("click", args{"uid": b.uid("Write")}), "/draft")
	popup.await(`document.body.innerText.includes('Yours: Draft')`)
	assert.NotContains(t, b.ok("release_page", args{"pageId": 2}), "closed")
	assert.False(t, person.tabs("Inbox")[0].Attached)
	assert.Equal(t, "true", popup.eval(`(await chrome.tabs.discard((await chrome.tabs.query({title: 'Inbox'}))[0].id)).discarded`))
	a.ok("claim_page", args{"match": "inbox"})
	assert.Contains(t, a.snapshot(), "Private mail")

	running := a.later(t.Context(), "wait_for", args{"text": []string{"never"}})
	popup.await(iconTitle + ` === 'cdmcp-mux: working'`)
	popup.press("Eject alpha")
	assert.Contains(t, receive(t, running).Text, tookOver)
	b.ok("list_pages", nil)
	popup.press("Resume alpha")
	eventually(t, "it goes on", func() bool { return !a.call("take_snapshot", nil).IsError })

	a.Kill()
	b.Kill()
	person.awaitTabs("Work", 0)
	popup.await(groupsNow + ` === ''`)
	eventually(t, "the borrowed tab is let go", func() bool { return !person.tabs("Inbox")[0].Attached })
	eventually(t, "and the one that it opened", func() bool { return slices.ContainsFunc(person.tabs("Draft"), isLetGo) })
}

func TestExtensionSaysWhatItCannotDo(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	bank := account(t, routes{"/balance": saying("one million")})
	denied := strings.Replace(bank.URL, "127.0.0.1", "bank.shop.localhost", 1)
	shop := strings.Replace(bank.URL, "127.0.0.1", "www.shop.localhost", 1)
	person := startWithExtension(t, m)
	person.use(person.open(denied + "/in/ada")).await(`!!localStorage.token`)
	m.succeeds(t, "sites", "allow", "www.shop.localhost")
	c := m.connect(t, "--extension", "--session=agent", "--no-redact-network-headers")
	c.open(shop)

	c.eval(`(await fetch('` + denied + `/balance', {credentials: 'include', mode: 'no-cors'})).status`)
	var id int
	_, err := fmt.Sscan(find(t, `reqid=(\d+) GET \S+/balance`, c.ok("list_network_requests", nil)), &id)
	require.NoError(t, err)
	var request string
	eventually(t, "the cookie is known", func() bool {
		request = c.ok("get_network_request", args{"reqid": id})
		return strings.Contains(strings.ToLower(request), "cookie:")
	})
	assert.NotRegexp(t, "sid=|million", request)

	for tool, arguments := range map[string]args{
		"take_heapsnapshot": {"filePath": "heap.heapsnapshot"}, "lighthouse_audit": nil, "performance_start_trace": nil,
		"new_page": {"url": shop, "isolatedContext": "other"}, "emulate": {"geolocation": "48,11"},
	} {
		assert.Regexp(t, "cannot work with --extension.*--autoConnect", c.fails(tool, arguments), tool)
	}
	assert.Contains(t, m.run(t, "cdp-url", "--session=agent").stderr, "cannot work with --extension")
	assert.Contains(t, m.run(t, "login", "--from=agent").stderr, "Copying logins cannot work with --extension")
	assert.Contains(t, m.run(t, "--extension", "--isolated", "tabs").stderr, "--autoConnect")
	c.fails("navigate_page", args{"url": extension.Origin + "popup/popup.html"})

	large := strings.Repeat("é\"", 1<<20)
	assert.Contains(t, c.ok("evaluate_script", args{"function": "() => `" + large + "`.length"}), fmt.Sprint(2<<20), "a command of several parts")
}

func TestExtensionOutlivesRestarts(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site := serve(t, routes{"/": `<title>Work</title><button onclick="this.textContent = 'Done'">Go</button>`, "/mail": `<title>Inbox</title>`})
	c := m.connect(t, "--extension", "--sites=allow")
	asking := m.connect(t, "--extension").later(t.Context(), "new_page", args{"url": site.URL})
	assert.Regexp(t, "not connected.*extension install", c.fails("list_pages", nil))
	assert.Contains(t, receive(t, asking).Text, "not connected", "before any question about the site")
	person := startWithExtension(t, m)
	c.open(site.URL)
	button := c.uid(`button "Go"`)

	person.open(site.URL + "/mail")
	person.awaitTabs("Inbox", 1)
	worker := person.worker()
	worker.await(groupsNow + ` !== ''`)
	worker.eval(`await chrome.tabs.ungroup((await chrome.tabs.query({title: 'Work'}))[0].id)`) // as by dragging it out
	claiming := worker.stall("chrome.debugger.attach", func() <-chan result { return c.later(t.Context(), "claim_page", args{"match": "inbox"}) })
	worker.session.Detach()

	// No page of the extension is open, so it has to wake by itself.
	before := m.extensionConnections(t)
	person.use(person.open("about:blank")).stopWorkers()
	assert.Contains(t, receive(t, claiming).Text, "outcome is unknown")
	eventually(t, "a new worker has connected", func() bool { return m.extensionConnections(t) > before })
	c.act("succeeded", "click", args{"uid": button})
	assert.False(t, person.tabs("Inbox")[0].Attached, "the claim has failed")

	c.ok("claim_page", args{"match": "inbox"})
	popup := person.popup()
	assert.Equal(t, `""`, popup.eval(groupsNow), "a tab that was dragged out stays out")
	blank := len(person.tabs("about:blank"))
	worker = person.worker()
	opening := worker.stall("chrome.tabs.create", func() <-chan result { return c.later(t.Context(), "new_page", args{"url": site.URL}) })
	daemon, err := os.FindProcess(m.status(t).PID)
	require.NoError(t, err)
	require.NoError(t, daemon.Signal(syscall.SIGKILL))
	person.awaitTabs("Work", 0)
	popup.await(`document.getElementById('link').textContent === 'No daemon' && ` + groupsNow + ` === ''`)
	eventually(t, "the borrowed tab is let go", func() bool { return !person.tabs("Inbox")[0].Attached })
	assert.True(t, receive(t, opening).IsError)
	worker.eval("goOn()")
	person.awaitTabs("about:blank", blank)
	c.open(site.URL)
	popup.await(connectedUp)

	person.quit()
	person = startPersonsBrowser(t, m, m.loadExtension())
	m.awaitOneProfile(t)
	assert.Equal(t, 1, strings.Count(c.ok("new_page", args{"url": site.URL}), "Work"))
	m.succeeds(t, "stop")
	person.awaitTabs("Work", 0)
}

func TestExtensionServesManyAtOnce(t *testing.T) {
	m := newMux(t)
	site := serve(t, routes{"/{n}": func(w http.ResponseWriter, r *http.Request) { html("<title>Work "+r.PathValue("n")+".</title>")(w, r) }})
	person := startWithExtension(t, m)
	var clients []*client
	var opening []<-chan result
	count := sized(6, 16)
	for i := range count {
		clients = append(clients, m.connect(t, "--extension", "--sites=allow"))
		opening = append(opening, clients[i].later(t.Context(), "new_page", args{"url": fmt.Sprint(site.URL, "/", i), "timeout": patience.Milliseconds()}))
	}
	for i, c := range clients {
		require.False(t, receive(t, opening[i]).IsError)
		listed := c.ok("list_pages", nil)
		assert.Contains(t, listed, fmt.Sprintf("Work %d.", i))
		assert.Equal(t, 1, strings.Count(listed, "Work"))
	}
	popup := person.popup()
	popup.await(fmt.Sprint(`(await chrome.tabGroups.query({})).length === `, count))
	for _, c := range clients {
		c.Kill()
	}
	person.awaitTabs("Work", 0)
	popup.await(groupsNow + ` === ''`)
}

func TestEachSessionKeepsToItsChromeProfile(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site := serve(t, routes{"/{name}": func(w http.ResponseWriter, r *http.Request) { html("<title>"+r.PathValue("name")+"</title>")(w, r) }})
	rename := func(b *personsBrowser, name string) {
		b.popup().eval(`Object.assign(document.getElementById('name'), {value: '` + name + `'}).dispatchEvent(new Event('change'))`)
		eventually(t, "it has its name", func() bool {
			return strings.Contains(m.run(t, "extension", "status").stdout, strings.ToLower(name)+" (")
		})
	}
	home := startWithExtension(t, m)
	rename(home, "Home")
	early := m.connect(t, "--extension", "--sites=allow")
	early.open(site.URL + "/early")

	second := filepath.Join(m.Home, "second profile")
	m.succeeds(t, "extension", "install", "--user-data-dir", second)
	work := startOnProfile(t, m, second, m.loadExtension(), "--headless")
	rename(work, "work")
	assert.Contains(t, m.connect(t, "--extension").fails("list_pages", nil), "2 Chrome profiles are connected: home, work")
	m.succeeds(t, "--extension=Work", "--sites=allow", "open", site.URL+"/named")
	early.open(site.URL + "/early")
	work.awaitTabs("named", 1)
	home.awaitTabs("early", 2)

	home.quit()
	m.awaitOneProfile(t)
	assert.Contains(t, early.fails("new_page", args{"url": site.URL + "/early"}), "only in: work")
	assert.Empty(t, work.tabs("early"))
}

func TestExtensionStatusNamesTheBrokenLink(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	broken := func() string {
		status := m.run(t, "extension", "status")
		require.Equal(t, 1, status.code, status.stdout)
		return find(t, `(?s)FAIL +(.*)`, status.stdout+status.stderr)
	}
	assert.Regexp(t, `^files .*not installed`, broken())

	other := writeFile(t, m.Home, "old version/cdmcp-mux", readFile(t, binary))
	install := m.Command(bounded(t), "extension", "install")
	install.Path = other
	eventually(t, "the copy can be run", func() bool { again := *install; return again.Run() == nil }) // a parallel test's fork may still hold it open
	manifest := filepath.Join(m.Home, ".config", "chromium", "NativeMessagingHosts", "dev.cdmcp_mux.bridge.json")
	require.NoError(t, os.Remove(other))
	assert.Regexp(t, `(?s)^host .*`+manifest+`.*old version.*extension install`, broken())

	assert.Regexp(t, "(?s)Chrome, Chromium, Edge, Brave.*Load unpacked", m.succeeds(t, "extension", "install"))
	folder := strings.TrimSpace(m.succeeds(t, "extension", "path"))
	assert.FileExists(t, filepath.Join(folder, "manifest.json"))
	assert.Regexp(t, `(?s)^chrome .*not connected.*Load unpacked`, broken())

	// Chrome was started from the desktop, without the shell's variables.
	desktop := &mux{Sandbox: new(*m.Sandbox)}
	desktop.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.Home}, "GORACE=atexit_sleep_ms=0")
	person := startPersonsBrowser(t, desktop, m.loadExtension())
	m.awaitOneProfile(t)
	assert.Contains(t, m.succeeds(t, "extension", "status"), manifest+" starts "+binary)
	person.quit()

	m.succeeds(t, "extension", "install", "--user-data-dir", filepath.Join(m.Home, "extra"))
	m.succeeds(t, "extension", "uninstall")
	assert.NoDirExists(t, folder)
	assert.NoFileExists(t, manifest)
	assert.NoFileExists(t, filepath.Join(m.Home, "extra", "NativeMessagingHosts", filepath.Base(manifest)))
}

func TestCancellingTheDebuggingBarEjects(t *testing.T) {
	t.Parallel()
	d := newDesktop(t)
	m := newMux(t, d.display)
	site := serve(t, routes{"/": `<title>Work</title><a href="{{other}}/">Away</a>`})
	m.succeeds(t, "extension", "install")
	m.succeeds(t, "sites", "allow", site.URL)
	person := startOnProfile(t, m, filepath.Join(m.Home, ".config", "chromium"), m.loadExtension(), "--test-type") // which hides the bar about flags
	m.awaitOneProfile(t)
	c := m.connect(t, "--extension")
	id := c.open(site.URL)

	// A tab in the background is drawn, and the desktop's focus stays where it is.
	d.launch("xlogo", "-title", "Editor")
	eventually(t, "the person is in another program", func() bool { return d.focused() == "Editor" })
	assert.Equal(t, `"drawn"`, c.eval(`(async () => { for (let i = 0; i < 70; i++) await new Promise(requestAnimationFrame); return 'drawn' })()`))
	assert.NotEmpty(t, c.call("take_screenshot", nil).Images)
	c.open(site.URL)
	c.ok("click", args{"uid": c.uid("RootWebArea")})
	assert.Equal(t, "Editor", d.focused())

	c.ok("select_page", args{"pageId": id, "bringToFront": true})
	w := &watched{c, d, c.session().Color}
	leaving := c.later(t.Context(), "click", args{"uid": c.uid("Away")})
	eventually(t, "the pill asks", func() bool { return len(c.session().Questions) > 0 })
	w.press(atMainAnswer, "the site is allowed", func() bool { return len(c.session().Questions) == 0 })
	assert.Contains(t, receive(t, leaving).Text, "navigated to "+site.Other)

	waiting := c.later(t.Context(), "wait_for", args{"text": []string{"never"}})
	eventually(t, "Cancel has been pressed", func() bool {
		const chromesBlue = "#0b57d0"
		if cancel := areaOf(d.look(), chromesBlue, 40); !cancel.Empty() {
			d.click(cancel.Min.Add(cancel.Size().Div(2)))
		}
		return c.session().Ejected
	})
	assert.Contains(t, receive(t, waiting).Text, tookOver)
	assert.Contains(t, c.fails("new_page", args{"url": site.URL}), tookOver)
	eventually(t, "the tabs are the person's", func() bool { return len(c.session().Pages) == 0 })
	c.Kill()
	eventually(t, "the session has ended", func() bool { return len(m.status(t).Sessions) == 0 })
	assert.Len(t, person.tabs("Work"), 2)
	person.popup().await(groupsNow + ` === ''`)
}

func TestExtensionWithoutFileAccessGivesTheRemedy(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	person := startWithExtension(t, m)
	before := m.extensionConnections(t)
	settings := person.use(person.open("chrome://extensions"))
	settings.await(`!!chrome.developerPrivate`)
	settings.eval(`await chrome.developerPrivate.updateProfileConfiguration({inDeveloperMode: true})`)
	settings.eval(`await chrome.developerPrivate.updateExtensionConfiguration({extensionId: '` + extension.ID + `', fileAccess: false})`)
	eventually(t, "the extension has been reloaded", func() bool { return m.extensionConnections(t) > before })

	c := m.connect(t, "--extension", "--sites=allow")
	c.open(serve(t, routes{"/": `<input type="file" aria-label="Attach">`}).URL)
	assert.Contains(t, c.fails("upload_file", args{"uid": c.uid("Attach"), "filePath": writeFile(t, c.dir, "a.txt", "a")}), "Allow access to file URLs")
}
