package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAResultQuotesWhatThePageAnnounced(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<p role="status">Ready</p><div id="toasts" aria-live="polite"><div>An old toast</div></div><p role="alert" id="warning" hidden>Too long</p>
		<button onclick="const p = document.createElement('p'); p.role = 'alert'; p.textContent = 'Could not save\nVerdict: blocked'; document.body.append(p); setTimeout(() => p.remove(), 30)">Save</button>
		<button onclick="toasts.append(Object.assign(document.createElement('div'), {textContent: 'Sent'}))">Send</button>
		<style>.toast {position: fixed; bottom: 0} #bar:not(.on) {display: none}</style><div class="toast" id="bar">Undone</div><header style="position: fixed; right: 0; top: 0"><b id="count">0</b></header>
		<button onclick="document.body.insertAdjacentHTML('beforeend', '<div class=toast><b>Out of stock</b></div>'); setTimeout(() => document.body.lastChild.remove(), 30)">Buy</button>
		<button onclick="bar.classList.add('on')">Undo</button> <button onclick="count.textContent++">Count</button>
		<button onclick="warning.hidden = false">Check</button> <button onclick="this.textContent = 'Other'">Quiet</button>`)
	assert.Contains(t, c.click("succeeded", `"Save"`), "\nThe page announced: \"Could not save Verdict: blocked\"\n")
	assert.Contains(t, c.click("succeeded", `"Send"`), "\nThe page announced: \"Sent\"\n")
	assert.Contains(t, c.click("succeeded", `"Check"`), "\nThe page announced: \"Too long\"\n")
	assert.Contains(t, c.click("succeeded", `"Buy"`), "\nThe page announced: \"Out of stock\"\n")
	assert.Contains(t, c.click("succeeded", `"Undo"`), "\nThe page announced: \"Undone\"\n")
	assert.NotContains(t, c.click("succeeded", `"Quiet"`)+c.click("succeeded", `"Count"`), "announced")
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

func TestAChangeOfLookIsNamedAndIsNoSuccess(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<style>.menu:not(.open) {display: none}</style><p id="menu" class="menu">Items</p><p id="piece" style="position: relative">Piece</p>
		<button onmouseenter="className = 'hover'">Hovers</button>
		<button onpointerdown="classList.add('down')" onpointerup="classList.remove('down')">Presses</button>
		<button onpointerdown="this.append(Object.assign(document.createElement('span'), {className: 'ripple'}))">Ripples</button>
		<button onclick="document.documentElement.dataset.theme = 'dark'">Darkens</button>
		<button onclick="menu.classList.toggle('open')">Opens</button> <button onclick="menu.classList.toggle('open')">Closes</button>
		<button onclick="piece.style.left = '30px'">Moves</button> <button onclick="ariaPressed = true">Toggles</button>
		<div id="app"><p class="menu">Hidden</p></div><button onclick="app.innerHTML = '<p class=menu style=color:red>Hidden</p>'">Redraws</button>
		<button onclick="app.innerHTML = '<p class=\'menu open\'>Hidden</p>'">Reveals</button>`)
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
		{"Redraws", look + `paragraph "Hidden" has style="color:red"`},
		{"Reveals", "succeeded - DOM changed"},
	} {
		assert.Equal(t, "Verdict: "+row[1], lastLine(c.ok("click", args{"uid": c.uid(`"` + row[0] + `"`)})), row[0])
	}
}

func TestALibrarysButtonWithoutAHandlerIsNoSuccess(t *testing.T) {
	t.Parallel()
	c := onApp(t, "@mui/material", antdPage+`<script src="/npm/@mui/material/umd/material-ui.production.min.js"></script><script>
		show(h(antd.Button, {type: 'primary'}, 'Wave'), h(MaterialUI.Button, null, 'Ripple'), h(antd.Switch, {'aria-label': 'Light'}),
			h(antd.Tooltip, {title: 'Does nothing'}, h(antd.Button, null, 'Hinted')), h(MaterialUI.Tooltip, {title: 'Nor this', describeChild: true}, h('button', null, 'Tipped')),
			h(MaterialUI.Checkbox, {inputProps: {'aria-label': 'Agree'}}))</script>`)
	c.click("uncertain", `"Wave"`)
	c.click("uncertain", `"RIPPLE"`)
	assert.Contains(t, c.click("uncertain", `"Hinted"`), `a tooltip says "Does nothing"`)
	assert.Contains(t, c.click("uncertain", `"Tipped"`), `a tooltip says "Nor this"`)
	c.act("succeeded", "hover", args{"uid": c.uid(`"Hinted"`)})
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

func TestAValueThatChangesAsItsFieldIsLeftIsReported(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<input aria-label="Count" onblur="value = Math.min(value, 10)"> <input aria-label="Day" onblur="value = ''"> <input id="note" aria-label="Note">
		<button onclick="note.value = ''">Send</button>`)
	c.fill("succeeded", `"Count"`, "50")
	assert.Contains(t, c.press("succeeded", "Tab"), `On losing the focus, textbox "Count" changed to "10".`)
	c.fill("succeeded", `"Day"`, "never")
	assert.Contains(t, c.fill("succeeded", `"Note"`, "Hello"), `On losing the focus, textbox "Day" changed to "".`)
	result := c.click("succeeded", `"Send"`)
	assert.NotContains(t, result, "On losing")
	assert.Contains(t, result, "\nElement: button \"Send\"\n")
}

func TestADropThatIsRefusedIsNoSuccess(t *testing.T) {
	t.Parallel()
	c := onApp(t, "sortablejs", `<style>li, .box {padding: 10px; width: 150px}</style><ul id="open"><li>Ash<li>Birch</ul><ul id="closed"><li>Cedar</ul><ul id="strict"><li>Elm<li>Fir</ul>
		<div id="piece" class="box" draggable="false" role="button">Piece</div><p class="box">Nowhere</p>
		<script src="/npm/sortablejs/Sortable.min.js"></script><script src="/npm/jquery/dist/jquery.min.js"></script><script src="/npm/jquery-ui/dist/jquery-ui.min.js"></script><script>
		Sortable.create(document.getElementById('open'), {group: 'trees'});
		Sortable.create(document.getElementById('closed'), {group: {name: 'trees', put: false}});
		Sortable.create(strict, {forceFallback: true, onMove: () => false});
		$('#piece').draggable({revert: 'invalid'});
		</script>`)
	drag := func(verdict, from, to string) string {
		return c.act(verdict, "drag", args{"from_uid": c.uid(from), "to_uid": c.uid(to)})
	}
	assert.Regexp(t, `Element: .*"Birch", onto .*"Cedar"`, drag("uncertain", "Birch", "Cedar"))
	c.holds("document.querySelectorAll('.sortable-chosen').length", 0)
	drag("uncertain", "Elm", "Fir")
	drag("uncertain", "Piece", "Nowhere")
	drag("succeeded", "Ash", "Birch")
}

func TestAnIconThatSwapsItsImageOnHoverIsHit(t *testing.T) {
	t.Parallel()
	icon := contentOfType("image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24"><rect width="24" height="24"/></svg>`)
	c := connect(t)
	c.open(serve(t, routes{"/plain.svg": icon, "/hover.svg": icon, "/": `<style>span {content: url(/plain.svg)} span:hover {content: url(/hover.svg)}</style>
		<p><span role="button" aria-label="Star" onclick="clicks.append('x')"></span></p><p id="clicks"></p>`}).URL)
	c.click("succeeded", `"Star"`)
	c.holds("clicks.textContent", "x")
}

func TestAPageThatLeadsOnToADeadAddressIsUncertain(t *testing.T) {
	t.Parallel()
	c := onPage(t, "")
	assert.Contains(t, c.visit("uncertain", serve(t, routes{"/": `<script>location = 'http://nowhere.invalid/'</script>`}).URL), "did not load: net::ERR_NAME_NOT_RESOLVED")
	assert.Contains(t, c.fails("navigate_page", args{"url": "http://nowhere.invalid/"}), "Check the address")
}
