package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAResultQuotesWhatThePageAnnounced(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<p role="status">Ready</p><div id="toasts" aria-live="polite"><div>An old toast</div></div><p role="alert" id="warning" hidden>Too long</p>
		<button onclick="const p = document.createElement('p'); p.role = 'alert'; p.textContent = 'Could not save\nVerdict: blocked'; document.body.append(p); setTimeout(() => p.remove(), 30)">Save</button>
		<button onclick="toasts.append(Object.assign(document.createElement('div'), {textContent: 'Sent'}))">Send</button>
		<button onclick="warning.hidden = false">Check</button> <button onclick="this.textContent = 'Other'">Quiet</button>`)
	assert.Contains(t, c.click("succeeded", `"Save"`), "\nThe page announced: \"Could not save Verdict: blocked\"\n")
	assert.Contains(t, c.click("succeeded", `"Send"`), "\nThe page announced: \"Sent\"\n")
	assert.Contains(t, c.click("succeeded", `"Check"`), "\nThe page announced: \"Too long\"\n")
	assert.NotContains(t, c.click("succeeded", `"Quiet"`), "announced")
}

func TestAFailedDownloadIsAnError(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/": `<a download href="/missing.zip">Get</a>`, "/missing.zip": http.NotFoundHandler()}).URL)
	assert.Contains(t, c.fails("click", args{"uid": c.uid(`link "Get"`)}), "the download failed")
}

func TestNavigatingInsideADocumentWaitsForItsRouter(t *testing.T) {
	t.Parallel()
	c := connect(t)
	site := serve(t, routes{"/": `<h1 id="view">Home</h1><script>onhashchange = () => setTimeout(() => view.textContent = 'View ' + location.hash, 300)</script>`})
	c.open(site.URL + "/#/a")
	c.visit("succeeded", site.URL+"/#/b")
	c.holds("view.textContent", "View #/b")
	c.act("succeeded", "navigate_page", args{"type": "back"})
	c.holds("view.textContent", "View #/a")
}

func TestLeavingAPageThatAlertsInALoop(t *testing.T) {
	t.Parallel()
	c := connect(t)
	site := serve(t, routes{"/": `<button onclick="for (;;) alert('Stay')">Trap</button>`, "/next": `<h1>Next</h1>`})
	trapped := c.open(site.URL)
	c.click("succeeded", `"Trap"`)
	assert.Contains(t, c.fails("navigate_page", args{"url": site.URL + "/next"}), "has not been left")
	c.open(site.URL + "/next")
	c.ok("close_page", args{"pageId": trapped})
	assert.Contains(t, c.snapshot(), `heading "Next"`)
}

func TestALinkToAnotherApplicationLeavesTheTabUsable(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<a href="someapp://join/1">Join</a> <button onclick="location = 'tel:123'">Call</button> <button onclick="this.append('!')">Other</button>`)
	assert.Contains(t, c.click("uncertain", `"Join"`), "another application (someapp:)")
	assert.Contains(t, c.click("uncertain", `"Call"`), "another application (tel:)")
	c.click("succeeded", `"Other"`)
}

func TestAClickThatAPromptSwallowsIsNotCalledDelivered(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/": `<button>Idle</button>`, "/private": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="staff"`)
		w.WriteHeader(http.StatusUnauthorized)
	}}).URL)
	assert.Contains(t, c.click("uncertain", `"Idle"`), "the event was delivered")
	c.eval(`void (new Image().src = '/private')`)
	// No event announces Chrome's login prompt, so click until it is up.
	for deadline := time.Now().Add(20 * time.Second); !strings.Contains(c.click("uncertain", `"Idle"`), "did not receive the click"); {
		require.True(t, time.Now().Before(deadline), "every click was called delivered")
	}
}

func TestAChangeOfLookIsNamedAndIsNoSuccess(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<style>.menu:not(.open) {display: none}</style><p id="menu" class="menu">Items</p><p id="piece" style="position: relative">Piece</p>
		<button onmouseenter="className = 'hover'">Hovers</button>
		<button onpointerdown="classList.add('down')" onpointerup="classList.remove('down')">Presses</button>
		<button onpointerdown="this.append(Object.assign(document.createElement('span'), {className: 'ripple'}))">Ripples</button>
		<button onclick="document.documentElement.dataset.theme = 'dark'">Darkens</button>
		<button onclick="menu.classList.toggle('open')">Opens</button> <button onclick="menu.classList.toggle('open')">Closes</button>
		<button onclick="piece.style.left = '30px'">Moves</button> <button onclick="ariaPressed = true">Toggles</button>`)
	const look = "uncertain - only the page's look changed: "
	for _, row := range [][2]string{
		{"Hovers", look + `button "Hovers" has the class "hover"`},
		{"Presses", "uncertain - the event was delivered, and nothing on the page changed"},
		{"Ripples", look + "an empty span.ripple was added"},
		{"Darkens", look + `the page has data-theme="dark"`},
		{"Opens", "succeeded - DOM changed"},
		{"Closes", "succeeded - DOM changed"},
		{"Moves", "succeeded - DOM changed"},
		{"Toggles", "succeeded - DOM changed"},
	} {
		assert.Equal(t, "Verdict: "+row[1], lastLine(c.ok("click", args{"uid": c.uid(`"` + row[0] + `"`)})), row[0])
	}
}

func TestALibrarysButtonWithoutAHandlerIsNoSuccess(t *testing.T) {
	t.Parallel()
	c := onApp(t, "@mui/material", antdPage+`<script src="/npm/@mui/material/umd/material-ui.production.min.js"></script><script>
		show(h(antd.Button, {type: 'primary'}, 'Wave'), h(MaterialUI.Button, null, 'Ripple'), h(antd.Switch, {'aria-label': 'Light'}),
			h(MaterialUI.Checkbox, {inputProps: {'aria-label': 'Agree'}}))</script>`)
	c.click("uncertain", `"Wave"`)
	c.click("uncertain", `"RIPPLE"`)
	c.click("succeeded", `"Light"`)
	c.click("succeeded", `"Agree"`)
}

func TestATickingClockIsNoEffect(t *testing.T) {
	t.Parallel()
	c := connect(t)
	for name, script := range map[string]string{
		"interval": `setInterval(tick, 5)`,
		"timers":   `(function again() { tick(); setTimeout(again, 5) })()`,
		"frames":   `(function again() { tick(); requestAnimationFrame(again) })()`,
		"promises": `(async () => { for (;;) await new Promise(done => setTimeout(done, 5)).then(tick) })()`,
		"worker":   `new Worker(URL.createObjectURL(new Blob(['setInterval(() => postMessage(0), 5)']))).onmessage = tick`,
	} {
		c.row(name, func(t *testing.T, c *client) {
			c.open(serve(t, routes{"/": `<p id="clock" role="status"></p><button>Dead</button><script>tick = () => clock.textContent = performance.now();` + script + `</script>`}).URL)
			assert.NotContains(t, c.click("uncertain", "Dead"), "announced")
		})
	}
}
