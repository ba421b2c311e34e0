package e2e

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALoginThatIsKeptAfterALogoutIsWhole(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, routes{
		"/npm/": http.StripPrefix("/npm/", http.FileServer(http.Dir("../node_modules"))),
		"/app":  `<script src="/npm/idb-keyval/dist/umd.js"></script>`,
	})
	c := m.connect(t, "--session=agent").at(site.URL + "/in/one").at(site.URL + "/app")
	c.eval("idbKeyval.set('theme', 'dark').then(() => 1)")
	m.succeeds(t, "login", "--from", "agent")
	signInAgain := func(user, keptAt string) *client {
		m.succeeds(t, "logout", "127.0.0.1")
		c.eval("idbKeyval.set('" + user + "', 'token').then(() => 1)")
		c.open(keptAt)
		assert.Contains(t, m.succeeds(t, "login", "--from", "agent"), "IndexedDB record")
		later := m.connect(t).at(site.URL + "/app")
		assert.Equal(t, "token", later.text("idbKeyval.get('"+user+"').then(String)"))
		return later
	}
	assert.Equal(t, signedInAs("one"), signInAgain("ada", site.URL+"/app").whoIs(site.URL), "what the new sign-in has left unchanged")
	assert.Equal(t, signedOut, signInAgain("grace", site.Other).whoIs(site.URL), "a site that the page does not show")
}

func TestSessionStorageIsThatOfTheLatestSignIn(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{"/": `<script>document.title = (sessionStorage.user ?? 'guest') + ' ' + localStorage.length</script>`})
	m.succeeds(t, "login", "--import", writeFile(t, m.Home, "other.json", `{"origins": [{"origin": "`+site.Other+`", "localStorage": [{"name": "a", "value": "b"}]}]}`))
	inNewTab := func(c *client) string { return c.at(site.URL).text("document.title") }
	c := m.connect(t, "--session=agent")
	first := c.open(site.URL)
	c.eval("sessionStorage.user = 'admin'")
	c.at(site.URL).eval("sessionStorage.user = 'other'")
	c.ok("select_page", args{"pageId": first})
	m.succeeds(t, "login", "--from", "agent")
	assert.Equal(t, "guest 0", inNewTab(c), "keeping leaves nothing in the session's localStorage")

	later := m.connect(t)
	assert.Equal(t, "admin 0", inNewTab(later), "the selected page's")
	later.eval("sessionStorage.user = 'tester'")
	assert.Equal(t, "tester 0", inNewTab(later))
	later.eval("sessionStorage.clear()")
	assert.Equal(t, "guest 0", inNewTab(later))
}

func TestAServiceWorkersSiteGetsTheLoginThatWasKept(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, routes{"/worker.js": contentOfType("text/javascript", "onfetch = event => event.respondWith(fetch(event.request))")})
	c := m.connect(t, "--storage=shared").at(site.URL + "/in/one")
	c.eval("navigator.serviceWorker.register('/worker.js').then(() => navigator.serviceWorker.ready).then(() => 1)")
	require.NoError(t, c.Leave())
	eventually(t, "the session has ended", func() bool { return len(m.status(t).Sessions) == 0 })
	m.keepLogin(t, site.URL+"/in/two")
	c = m.connect(t, "--storage=shared")
	assert.Equal(t, signedInAs("two"), c.whoIs(site.URL))
	assert.Equal(t, "true", c.eval("Boolean(navigator.serviceWorker.controller)"))
	c.open(site.URL + "/in/three")
	require.NoError(t, c.Leave())
	assert.Equal(t, signedInAs("three"), m.connect(t).whoIs(site.URL))
}

func TestClearingAllCookiesRemovesNoLoginOfAnotherSite(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, nil)
	m.keepLogin(t, site.Other+"/in/one")
	c := m.connect(t, "--session=agent")
	dialCDP(t, c.cdpURL()).send("", "Storage.clearCookies", nil)
	c.open(site.URL + "/in/two")
	assert.Contains(t, m.succeeds(t, "login", "--from", "agent"), "cdmcp-mux logout")
	assert.Equal(t, signedInAs("one"), m.connect(t).whoIs(site.Other))
}

func TestASignInThroughARedirectOutlivesKeepsAndCrashes(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, routes{"/sso": func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "provider"})
		redirectTo(r.FormValue("to")).ServeHTTP(w, r)
	}})
	flags := []string{"--session=agent", "--restore"}
	require.NoError(t, m.connect(t, flags...).at(site.Other+"/sso?to="+site.URL+"/in/one").Leave())
	c := m.connect(t, flags...)
	assert.Contains(t, m.succeeds(t, "login", "--from", "agent"), "localhost: 1 cookie", "before the restored session's first call")
	m.keepLogin(t, site.Other+"/in/other")
	for _, page := range []string{"/?first", "/?second"} {
		c.open(site.URL + page)
		m.awaitCheckpoint(t, page)
		m.killBrowser(t)
		c.ok("list_pages", nil)
	}
	assert.Equal(t, []string{signedInAs("one"), "provider with no token"}, []string{c.whoIs(site.URL), c.whoIs(site.Other)})
}

func TestALoginIsKeptFromAPageThatClosedWhileItLoaded(t *testing.T) {
	t.Parallel()
	m, shown := newMux(t), make(chan struct{}, 1)
	site := account(t, routes{"/signed-in": func(http.ResponseWriter, *http.Request) { shown <- struct{}{} }, "/slow": func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "one"})
		html(`<script>fetch("/signed-in")</script>`)(w, r)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}})
	c := m.connect(t, "--session=agent")
	raw := dialCDP(t, c.cdpURL())
	raw.send("", "Target.createTarget", args{"url": site.URL + "/slow"})
	receive(t, shown)
	for _, id := range regexp.MustCompile(`"targetId":"(\w+)"`).FindAllStringSubmatch(string(raw.send("", "Target.getTargets", nil).Result), -1) {
		raw.send("", "Target.closeTarget", args{"targetId": id[1]})
	}
	assert.Contains(t, m.succeeds(t, "login", "--from", "agent"), "127.0.0.1: 1 cookie")
}
