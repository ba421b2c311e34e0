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
