package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestKeepingStoresOnlyWhatTheSessionChanged(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, routes{"/out": func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Path: "/", MaxAge: -1})
		html(`<script>localStorage.clear()</script>`)(w, r)
	}})
	shop, mail := site.URL, site.Other
	early := m.connect(t, "--session=early").at(shop)
	m.keepLogin(t, shop+"/in/one")
	early.open(mail + "/in/ada")
	assert.Equal(t, "Saved for new sessions:\n  localhost: 1 cookie, 1 localStorage item\n", m.succeeds(t, "login", "--from", "early"))

	older := m.connect(t, "--session=older")
	assert.Equal(t, signedInAs("one"), older.whoIs(shop))
	m.keepLogin(t, shop+"/in/two")
	assert.Contains(t, m.succeeds(t, "login", "--from", "older"), "Nothing was saved")
	assert.Equal(t, signedInAs("two"), m.connect(t).whoIs(shop))

	older.at(shop + "/in/three").at(mail + "/out")
	kept := m.succeeds(t, "login", "--from", "older")
	assert.Contains(t, kept, "localhost: 0 cookies, 0 localStorage items, 2 removed")
	assert.Contains(t, kept, "Not saved: 127.0.0.1, because the profile has another login")
	later := m.connect(t)
	assert.Equal(t, []string{signedInAs("two"), signedOut}, []string{later.whoIs(shop), later.whoIs(mail)})

	older.open(shop)
	assert.Contains(t, m.succeeds(t, "login", "--from", "older"), "127.0.0.1: 1 cookie, 1 localStorage item")
	assert.Equal(t, signedInAs("three"), m.connect(t).whoIs(shop))
}

func TestALoginIsKeptFromTheContextOfTheHandOff(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, nil)
	c := m.connect(t, "--session=agent")
	main := c.open(site.Other + "/in/unwanted")
	c.ok("new_page", args{"url": site.URL + "/in/one", "isolatedContext": "helper"})
	c.ok("select_page", args{"pageId": main})
	waiting := c.later(bounded(t), "wait_for_human", args{"pageId": main + 1})
	c.awaitHandOff()
	assert.Contains(t, m.succeeds(t, "resume", "agent", "--keep-login"), "kept for later sessions: 127.0.0.1")
	receive(t, waiting)

	later := m.connect(t)
	assert.Equal(t, []string{signedInAs("one"), signedOut}, []string{later.whoIs(site.URL), later.whoIs(site.Other)})
}

func TestSubAgentsGetSignedInContextsOfTheirOwn(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, nil)
	m.keepLogin(t, site.URL+"/in/one")
	whoIsIn := func(c *client, context string, signedIn bool) string {
		c.ok("new_page", args{"url": site.URL, "isolatedContext": context, "signedIn": signedIn})
		return c.text("document.title")
	}
	c := m.connect(t)
	assert.Equal(t, signedInAs("one"), whoIsIn(c, "a", true))
	c.ok("navigate_page", args{"url": site.URL + "/in/two"})
	assert.Equal(t, signedInAs("one"), whoIsIn(c, "b", true))
	assert.Equal(t, signedInAs("two"), whoIsIn(c, "a", true))
	assert.Equal(t, signedInAs("one"), whoIsIn(c, "", false))
	assert.Equal(t, signedOut, whoIsIn(c, "empty", false))
	asked := args{"url": site.URL, "isolatedContext": "empty", "signedIn": true}
	assert.Contains(t, c.fails("new_page", asked), "a new name")

	assert.Equal(t, signedOut, whoIsIn(m.connect(t, "--login-sites=example.com"), "a", true))
	assert.Contains(t, m.connect(t, "--isolated").fails("new_page", asked), "--storage")
}

func TestSigningOutRemovesEveryKindOfStorageOnEveryPortAndSubdomain(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site := serve(t, routes{
		"/worker.js": contentOfType("text/javascript", ""),
		"/in": `<script>
			document.cookie = 'sid=1; max-age=3600'; localStorage.token = 1;
			const opened = new Promise(done => indexedDB.open('auth').onsuccess = event => done(event.target.result.close()));
			const stored = Promise.all([opened, caches.open('pages'), navigator.serviceWorker.register('/worker.js'),
				navigator.storage.getDirectory().then(root => root.getFileHandle('token', {create: true}))]).then(() => 'stored');
		</script>`,
		"/": `<script>
			const left = async () => [document.cookie.length, localStorage.length, (await indexedDB.databases()).length, (await caches.keys()).length,
				(await navigator.serviceWorker.getRegistrations()).length, (await Array.fromAsync((await navigator.storage.getDirectory()).keys())).length].join();
		</script>`,
	})
	removed, spared := []string{site.URL, site.under("shop"), site.under("eu.shop")}, site.under("workshop")
	c := m.connect(t, "--storage=shared")
	for _, origin := range append(removed, spared) {
		c.at(origin + "/in").eval("stored")
	}
	require.NoError(t, c.Leave())
	m.succeeds(t, "stop")

	assert.Contains(t, m.succeeds(t, "logout", "127.0.0.1"), "127.0.0.1: 1 cookie, 1 localStorage item")
	m.succeeds(t, "logout", "shop.localhost")
	c = m.connect(t, "--storage=shared")
	for _, origin := range removed {
		assert.Equal(t, "0,0,0,0,0,0", c.at(origin).text("left()"), origin)
	}
	assert.Equal(t, "5,1,1,1,1,1", c.at(spared).text("left()"))
}

func TestSigningOutFindsWhatAnOrdinaryBrowserHasStored(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, nil)
	profile := filepath.Join(m.Home, "by-hand")
	require.NoError(t, exec.CommandContext(bounded(t), m.Browser, "--headless", "--no-sandbox", "--password-store=basic", "--user-data-dir="+profile, "--dump-dom", site.under("eu.shop")+"/in/one?remember").Run())
	m.succeeds(t, "logout", "shop.localhost", "--userDataDir", profile)
	assert.Equal(t, signedOut, m.connect(t, "--userDataDir", profile, "--storage=shared").whoIs(site.under("eu.shop")))
}

func TestALargeProfileGivesEachSiteItsLoginBeforeItsPageRuns(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site := account(t, routes{"/onward": func(w http.ResponseWriter, r *http.Request) { redirectTo(r.FormValue("to")).ServeHTTP(w, r) }})
	var cookies, origins []args
	for i := range 20 {
		name := fmt.Sprint("site", i)
		for _, cookie := range strings.Fields("sid a b c d e f g h i j k l m n") {
			cookies = append(cookies, args{"name": cookie, "value": name, "domain": name + ".localhost"})
		}
		origins = append(origins, args{"origin": site.under(name), "localStorage": []args{{"name": "token", "value": "token-" + name}}})
	}
	state, err := json.Marshal(args{"cookies": cookies, "origins": origins})
	require.NoError(t, err)
	m.succeeds(t, "login", "--import", writeFile(t, m.Home, "large.json", string(state)))

	c := m.connect(t, "--session=agent")
	assert.Equal(t, signedInAs("site1"), c.whoIs(site.under("site0")+"/onward?to="+site.under("site1")))
	c.eval(fmt.Sprintf("Boolean(open(%q))", site.under("site2")))
	eventually(t, "the popup is signed in", func() bool { return strings.Contains(c.ok("list_pages", nil), signedInAs("site2")) })
	c.eval("localStorage.token = 'its own'")
	assert.Equal(t, signedInAs("site3"), c.whoIs(site.under("site3")))
	assert.Equal(t, "site1 with its own", c.whoIs(site.under("site1")), "an origin is copied once")
	assert.Equal(t, "Saved for new sessions:\n  site1.localhost: 0 cookies, 1 localStorage item\n", m.succeeds(t, "login", "--from", "agent"))

	raw := dialCDP(t, m.connect(t).cdpURL())
	assert.Equal(t, len(cookies), strings.Count(string(raw.send("", "Storage.getCookies", nil).Result), `"domain"`))
}

func TestNoOrderOfSignInsKeepsAndCrashesLosesASavedLogin(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, nil)
	users, checks := 0, 0
	rapid.Check(t, func(r *rapid.T) {
		checks++
		hosts := []string{fmt.Sprint("shop", checks), fmt.Sprint("mail", checks)}
		type fork struct {
			*client
			unsaved map[string]string // users by host
		}
		var forks [2]*fork
		pick := func(r *rapid.T) *fork {
			i := rapid.IntRange(0, len(forks)-1).Draw(r, "fork")
			if forks[i] == nil {
				forks[i] = &fork{m.connect(t), map[string]string{}}
			}
			return forks[i]
		}
		saved := map[string]string{}
		signIn := func(r *rapid.T) *fork {
			users++
			f, host := pick(r), rapid.SampledFrom(hosts).Draw(r, "host")
			f.unsaved[host] = fmt.Sprint("user", users)
			f.open(site.under(host) + "/in/" + f.unsaved[host] + rapid.SampledFrom([]string{"", "?remember"}).Draw(r, "lifetime"))
			return f
		}
		keep := func(f *fork) {
			said := m.succeeds(t, "login", "--from", f.session().ID)
			for host, user := range f.unsaved {
				if !strings.Contains(said, "Not saved: "+host) {
					require.Contains(r, said, host+".localhost: 1 cookie, 1 localStorage item")
					saved[host] = user
					delete(f.unsaved, host)
				}
			}
		}
		check := func(flags ...string) {
			c := m.connect(t, flags...)
			for host, user := range saved {
				require.Equal(r, signedInAs(user), c.whoIs(site.under(host)), flags)
			}
			require.NoError(r, c.Leave())
		}
		for range sized(6, 20) {
			switch rapid.SampledFrom([]string{"sign in and keep", "sign in", "visit and keep", "crash"}).Draw(r, "step") {
			case "sign in and keep":
				keep(signIn(r))
			case "sign in":
				signIn(r)
			case "visit and keep":
				f := pick(r)
				f.whoIs(site.under(rapid.SampledFrom(hosts).Draw(r, "host")))
				keep(f)
			case "crash":
				keep(signIn(r))
				m.crash(t)
				forks = [2]*fork{}
				check("--storage=" + rapid.SampledFrom([]string{"fork", "shared"}).Draw(r, "storage"))
			}
		}
		check()
	})
}
