package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/target"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/browser/cdp"
)

func TestForksStartSignedInAndChangeNobody(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, nil)
	first := m.connect(t, "--session=first")
	first.open(site.URL + "/in/one")
	first.open(site.Other + "/in/other")
	assert.Equal(t, signedOut, m.connect(t).whoIs(site.URL), "and a spare is made, which is stale from here on")
	assert.Contains(t, m.succeeds(t, "login", "--from", "first"), "127.0.0.1: 1 cookie, 1 localStorage item\n  localhost: 1 cookie")

	a, b := m.connect(t), m.connect(t)
	assert.Equal(t, signedInAs("one"), a.whoIs(site.URL))
	assert.Equal(t, signedInAs("one"), b.whoIs(site.URL))
	a.open(site.URL + "/in/two")
	assert.Equal(t, signedInAs("two"), a.whoIs(site.URL))
	assert.Equal(t, signedInAs("one"), b.whoIs(site.URL))
	assert.Equal(t, signedInAs("one"), m.connect(t, "--storage=shared").whoIs(site.URL))

	assert.Equal(t, signedOut, m.connect(t, "--isolated").whoIs(site.URL))
	limited := m.connect(t, "--login-sites", "example.com,HTTP://LocalHost/path")
	assert.Equal(t, signedOut, limited.whoIs(site.URL))
	assert.Equal(t, signedInAs("other"), limited.whoIs(site.Other))
	b.ok("new_page", args{"url": "about:blank", "isolatedContext": "fresh"})
	assert.Equal(t, signedOut, b.whoIs(site.URL))

	m.succeeds(t, "logout", strings.ToUpper(site.URL))
	after := m.connect(t)
	assert.Equal(t, signedOut, after.whoIs(site.URL))
	assert.Equal(t, signedInAs("other"), after.whoIs(site.Other))
	assert.Equal(t, signedOut, m.connect(t, "--storage=shared").whoIs(site.URL))
	assert.NotContains(t, m.succeeds(t, "login", "--list"), "127.0.0.1")
	assert.NotContains(t, m.stored(t), "token-")
}

func TestSharedSessionsShareStorageAndNoTabs(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, routes{"/opener": `<a href="/" target="_blank">Pop</a>`})
	a, b := m.connect(t, "--storage=shared", "--profile=Work"), m.connect(t, "--storage=shared", "--profile=work")
	a.open(site.URL + "/in/one")
	assert.Equal(t, signedInAs("one"), b.whoIs(site.URL))
	a.open(site.URL + "/opener")
	assert.Contains(t, a.ok("click", args{"uid": a.uid("Pop")}), "## Opened pages\n3: one with")
	assert.Len(t, b.session().Pages, 1)
	assert.Contains(t, b.ok("list_pages", args{"scope": "user"}), "The user has no tabs.")

	b.open(site.URL + "/in/rotated")
	assert.Equal(t, signedInAs("rotated"), m.connect(t, "--profile=work").whoIs(site.URL), "a fork gets what the profile has now")
	require.NoError(t, a.Leave())
	eventually(t, "its tabs have closed", func() bool { return m.status(t).Browsers[0].Tabs == 5 }) // b's two, the fork's, the spare, the profile's own

	m.succeeds(t, "stop")
	profile := filepath.Join(m.State(), "profiles", "work")
	info, err := os.Stat(filepath.Join(profile, "cdmcp-mux-logins.json"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	// As when another build cannot decrypt them.
	require.NoError(t, os.Remove(filepath.Join(profile, "Default", "Cookies")))
	assert.Equal(t, signedInAs("rotated"), m.connect(t, "--profile=work").whoIs(site.URL))
	assert.Equal(t, signedInAs("rotated"), m.connect(t, "--profile=work", "--storage=shared").whoIs(site.URL))
	assert.Equal(t, signedOut, m.connect(t).whoIs(site.URL), "the default profile is another")
}

func TestLoginsAreImportedAndExported(t *testing.T) {
	t.Parallel()
	m, site, dir := newMux(t), account(t, nil), t.TempDir()
	state := fmt.Sprintf(`{"cookies": [
		{"name": "sid", "value": "one", "domain": "127.0.0.1", "path": "/", "expires": -1, "httpOnly": true, "secure": false, "sameSite": "lax"},
		{"name": "wide", "value": "hidden", "domain": ".Example.com", "path": "/", "expires": 4102444800, "httpOnly": false, "secure": true, "sameSite": "None"},
		{"name": "__Host-bad", "value": "hidden", "domain": ".example.com", "path": "/", "expires": -1},
		{"name": "lax", "value": "hidden", "domain": "example.com", "path": "/", "expires": -1, "sameSite": "None"},
		{"name": "old", "value": "hidden", "domain": "example.com", "path": "/", "expires": 5}

	], "origins": [{"origin": %q, "localStorage": [{"name": "token", "value": "token-one"}]}]}`, site.URL)
	imported := m.succeeds(t, "login", "--import", writeFile(t, dir, "in.json", "\ufeff"+strings.ReplaceAll(state, "\n", "\r\n")))
	assert.Contains(t, imported, `The browser refused the cookie "__Host-bad"`)
	assert.Contains(t, imported, `The browser refused the cookie "lax" of example.com. With sameSite "None" it must be secure.`)
	assert.Contains(t, imported, "example.com: 1 cookie,")
	assert.Contains(t, imported, "Left out, as expired: 1 cookie.")
	assert.Equal(t, signedInAs("one"), m.connect(t).whoIs(site.URL))

	for content, says := range map[string]string{
		"{\n\"cookies\": [hidden": "not JSON at line 2", `[]`: "storageState", `{"cookies": [{"name": "a", "value": "hidden"}]}`: `cookie 1 ("a") has no domain`,
		`{"cookies": [{"expires": "hidden"}]}`: "cookies.expires has the wrong type", `{"origins": [{"origin": "hidden"}]}`: "origin 1",
	} {
		refused := m.run(t, "login", "--import", writeFile(t, dir, "bad.json", content))
		assert.Equal(t, 1, refused.code)
		assert.Contains(t, refused.stderr, says)
		assert.NotContains(t, refused.stderr, "hidden")
	}

	m.succeeds(t, "login", "--export", filepath.Join(dir, "out.json"))
	var exported struct{ Cookies, Origins []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(readFile(t, filepath.Join(dir, "out.json"))), &exported))
	assert.Len(t, exported.Cookies, 2)
	assert.Contains(t, exported.Cookies, map[string]any{
		"name": "sid", "value": "one", "domain": "127.0.0.1", "path": "/", "expires": -1.0, "httpOnly": true, "secure": false, "sameSite": "Lax",
	})
	assert.Equal(t, []map[string]any{{"origin": site.URL, "localStorage": []any{map[string]any{"name": "token", "value": "token-one"}}}}, exported.Origins)
	assert.Contains(t, m.succeeds(t, "login", "--list", "--json"), `{"site":"example.com","cookies":1,"localStorageItems":0}`)
	assert.NotContains(t, m.stored(t), "hidden")
}

// signInByHand runs `login`, and when its page has signed in, does what the person does next.
func (m *mux) signInByHand(t *testing.T, screen, url string, signedIn <-chan struct{}, next func(keyboard io.Writer)) string {
	t.Helper()
	var printed strings.Builder
	login := m.Command(bounded(t), "login", url)
	login.Env, login.Stdout, login.Stderr = append(login.Env, screen), &printed, &printed
	keyboard, err := login.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, login.Start())
	receive(t, signedIn)
	next(keyboard)
	require.NoError(t, login.Wait(), printed.String())
	return printed.String()
}

func TestAPersonSignsInThroughAWindow(t *testing.T) {
	t.Parallel()
	m, screen, signedIn := newMux(t), display(t), make(chan struct{}, 3)
	site := account(t, routes{"/signed-in": func(http.ResponseWriter, *http.Request) { signedIn <- struct{}{} }})
	assert.Contains(t, m.run(t, "login", site.URL).stderr, "no display")

	m.signInByHand(t, screen, site.URL+"/in/one", signedIn, func(io.Writer) {
		assert.False(t, m.status(t).Browsers[0].Headless)
		window, err := cdp.DialWebSocket(bounded(t), strings.TrimSpace(m.succeeds(t, "cdp-url", "--session", "login")), nil)
		require.NoError(t, err)
		defer window.Close()
		open, err := cdp.Call(bounded(t), window.Root(), target.GetTargets, target.GetTargetsParams{Filter: target.Filter{{Type: "page"}}})
		require.NoError(t, err)
		_ = cdp.Do(bounded(t), window.Root(), target.CloseTarget, target.CloseTargetParams{TargetID: open.TargetInfos[0].TargetID}) // the session may end first
	})
	m.succeeds(t, "stop")
	working := m.connect(t)
	assert.Equal(t, signedInAs("one"), working.whoIs(site.URL), "a session cookie has outlived its window and its browser")

	beside := m.signInByHand(t, screen, site.URL+"/in/two", signedIn, func(keyboard io.Writer) { _, _ = fmt.Fprintln(keyboard) })
	assert.Contains(t, beside, "this is another browser")
	assert.Contains(t, beside, "127.0.0.1: 1 cookie, 1 localStorage item")
	assert.Equal(t, signedInAs("two"), m.connect(t).whoIs(site.URL))
	assert.Equal(t, signedInAs("one"), working.whoIs(site.URL))
	assert.Len(t, m.status(t).Browsers, 1)
}

func TestALoginFromAnOrdinaryBrowserIsUsed(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, nil)
	profile := filepath.Join(m.Home, "by-hand")
	ordinary := exec.CommandContext(bounded(t), m.Browser, "--headless", "--no-sandbox", "--password-store=basic", "--user-data-dir="+profile, "--dump-dom", site.URL+"/in/one?remember")
	require.NoError(t, ordinary.Run())
	assert.Contains(t, m.connect(t, "--userDataDir", profile).whoIs(site.URL), "one with")

	daily := filepath.Dir(writeFile(t, m.Home, ".config/google-chrome/Local State", "{}"))
	assert.Contains(t, m.connect(t, "--userDataDir", daily).fails("list_pages", nil), "--autoConnect")
	untouched, err := os.ReadDir(daily)
	require.NoError(t, err)
	assert.Len(t, untouched, 1)
}
