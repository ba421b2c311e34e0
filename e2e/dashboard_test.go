package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPersonSignsAHeadlessAgentInThroughTheDashboard(t *testing.T) {
	t.Parallel()
	const password = "c0rrect Hörse+"
	m, site := newMux(t), account(t, routes{
		"GET /wall": rows + `<title>Sign in</title><form method="post"><input name="user"><input name="password" type="password"><button>Sign in</button></form>`,
		"POST /wall": func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, password, r.FormValue("password"))
			http.Redirect(w, r, "/in/"+r.FormValue("user"), http.StatusSeeOther)
		},
	})
	c := m.connect(t, "--headless")
	assert.Contains(t, c.act("needs_human", "new_page", args{"url": site.URL + "/wall"}), "wait_for_human")
	waiting := c.later(bounded(t), "wait_for_human", args{"reason": "Sign in to the shop"})

	v := m.view(t)
	v.reads(".card .reason", "Sign in to the shop")
	v.click(".card .help")
	v.clickRow(0)
	v.write("adx")
	v.press("Backspace", "a", "Tab")
	v.write(password[:11])
	v.paste(password[11:])
	v.press("Enter")
	v.reads(".address", "/in/ada")
	v.click(".stage .need input")
	v.click(".stage .resume")
	v.reads(".notice", "Later sessions start signed in to 127.0.0.1")

	assert.Regexp(t, `(?s)The user is done.*/in/ada.*Verdict: succeeded`, receive(t, waiting).Text)
	assert.Equal(t, signedInAs("ada"), c.whoIs(site.URL))
	assert.Equal(t, signedInAs("ada"), m.connect(t).whoIs(site.URL))
	_, token, _ := strings.Cut(m.dashboardURL(t), "#")
	for _, secret := range []string{"c0rrect", "rse+", token} {
		assert.NotContains(t, m.stored(t)+m.succeeds(t, "status", "--json"), secret)
	}
}

func TestCardsShowTheSessionsAndAreWorkedByKeyboard(t *testing.T) {
	t.Parallel()
	const hostile = `<img src=x onerror="window.owned = 1">`
	m, site := newMux(t), serve(t, routes{
		"/": `<title>` + hostile + `</title><body style="background: red"><button onclick="document.body.style.background = 'blue'; this.remove()">Paint</button>`,
	})
	v := m.view(t)
	v.reads(".empty", "No agent is connected")
	assert.Equal(t, `""`, v.eval("location.hash"))

	busy, asking := m.connect(t), m.connect(t, "--sites=ask")
	busyCard, askingCard := busy.card(), asking.card()
	busy.open(site.URL + "/#<b>bold</b>")
	v.reads(busyCard+".client", t.Name())
	v.reads(busyCard+".directory", busy.dir)
	v.reads(busyCard+".title", hostile)
	v.sees(busyCard+"img", red)
	busy.act("succeeded", "click", args{"uid": busy.uid(`button "Paint"`)})
	v.sees(busyCard+"img", blue)
	v.reads(busyCard+".calls [data-outcome=succeeded]", `click`)
	running := busy.later(bounded(t), "wait_for", args{"text": []string{hostile + " never"}, "timeout": 60_000})
	v.reads(busyCard+".calls [data-outcome=running]", "<img src=x")
	assert.Equal(t, "[false,0]", v.eval(`['owned' in window, $$('.card :is(b, img[onerror])').length]`))

	for _, answer := range []struct{ button, url string }{{".deny", site.Other}, {".allow", site.URL}} {
		opening := asking.later(bounded(t), "new_page", args{"url": answer.url})
		v.reads(askingCard+".need", answer.url)
		assert.Equal(t, `[true,"(1) cdmcp-mux"]`, v.eval(fmt.Sprintf(`[$('.card').matches(%q), document.title]`, askingCard)), "who waits comes first")
		v.tabTo(answer.button)
		v.press("Enter")
		assert.Equal(t, answer.button == ".deny", receive(t, opening).IsError)
		v.until(`!$('.need')`)
	}
	assert.Regexp(t, `(?s)allow.*127.0.0.1|127.0.0.1.*allow`, m.succeeds(t, "sites", "list"))

	v.tabTo(busyCard + ".eject")
	v.press("Enter")
	assert.Contains(t, receive(t, running).Text, tookOver)
	asking.snapshot()
	v.tabTo(busyCard + ".resume")
	v.press("Enter")
	v.reads(busyCard+".state", "Idle")
	busy.snapshot()

	v.tabTo(".eject-all")
	v.press("Enter")
	v.until(`$$('.card[data-state=Ejected]').length === 2`)
	assert.Contains(t, asking.fails("take_snapshot", nil), tookOver)
	v.tabTo(".resume-all")
	v.press("Enter")
	v.until(`!$('.card[data-state=Ejected]')`)
	asking.snapshot()

	v.tabTo(busyCard + ".thumbnail")
	v.press("Enter")
	v.sees(".live", blue)
	v.press("Escape")
	v.until(`!$('.stage').open && document.activeElement.matches('.thumbnail')`)

	for scheme, background := range map[string]string{"light": `"rgb(243, 244, 247)"`, "dark": `"rgb(16, 18, 22)"`} {
		v.do("Emulation.setEmulatedMedia", args{"features": []args{{"name": "prefers-color-scheme", "value": scheme}}})
		assert.Equal(t, background, v.eval("getComputedStyle(document.body).backgroundColor"))
	}
	v.do("Page.reload", nil)
	v.reads(busyCard+".title", hostile)
	m.succeeds(t, "stop")
	v.reads(".offline", "cdmcp-mux dashboard")
}

func TestTakingOverReachesMenusDialogsAndPopups(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{
		"/": rows + `<title>Start</title><body style="height: 3000px; background: red" onscroll="document.title = 'Scrolled'">
			<select onchange="document.title = 'Size ' + value"><option>S<option>M<option>L</select>
			<iframe src="{{other}}/frame"></iframe>
			<button onclick="document.title = 'Hello ' + prompt('Your <b>name</b>?', 'nobody')">Ask</button>
			<button onclick="window.open('{{other}}/provider', '', 'width=500,height=400')">Sign in with</button>
			<input oninput="document.title = 'Typed ' + value">
			<script>onmessage = event => document.title = event.data</script>`,
		"/frame":    rows + `<select onchange="parent.postMessage('Framed ' + value, '*')"><option>one<option>two</select>`,
		"/provider": rows + `<title>Provider</title><body style="background: lime"><button onclick="opener.postMessage('Granted', '*'); window.close()">Grant</button>`,
	})
	c := m.connect(t)
	c.open(site.URL)
	v := m.view(t)
	v.click(".thumbnail")
	v.sees(".live", red)
	v.click(".take-over")
	v.reads(".stage .state", "Ejected")
	assert.Contains(t, c.fails("take_snapshot", nil), tookOver)

	v.clickRow(0)
	v.click(".menu option:nth-child(3)")
	v.titleIs("Size L")
	v.clickRow(1)
	v.reads(".menu", "two")
	v.press("ArrowDown", "Enter")
	v.titleIs("Framed two")

	v.clickRow(2)
	v.reads(".dialog", "Your <b>name</b>?")
	v.write("Ada")
	v.press("Enter")
	v.titleIs("Hello Ada")
	v.until(`$('.dialog').hidden`)

	v.clickRow(3)
	v.titleIs("Provider")
	v.sees(".live", green)
	v.clickRow(0)
	v.titleIs("Granted")
	v.sees(".live", red)

	v.clickRow(4)
	v.write("old")
	v.press("Control+a")
	v.do("Input.imeSetComposition", args{"text": "にほ", "selectionStart": 2, "selectionEnd": 2})
	v.do("Input.insertText", args{"text": "日本"})
	v.write("!")
	v.titleIs("Typed 日本!")
	x, y := v.inPicture(400, 300)
	v.do("Input.dispatchMouseEvent", args{"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": 200})
	v.titleIs("Scrolled")

	v.press("Escape", "Enter") // leaves the page for Resume
	v.reads(".stage .state", "Idle")
	assert.Contains(t, c.snapshot(), "日本!")
}

func TestTakingOverWorksInAPhoneAndInTabsBehindOthers(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{
		"/": rows + `<title>Start</title><body style="background: red">
			<button onclick="window.open('/front')">Open</button>
			<input type="range" value="0" onchange="document.title = 'Slid to ' + value">
			<button onclick="location = '/next'">Next</button>
			<button onclick="for (;;);">Hang</button>`,
		"/front": `<title>Front</title><body style="background: lime">`,
		"/next":  `<title>Next</title><body style="background: blue">`,
	})
	c := m.connect(t)
	page := c.open(site.URL)
	c.ok("click", args{"uid": c.uid(`button "Open"`)})
	v := m.view(t)
	v.reads(".thumbnails", "Front")
	v.sees(".thumbnail:first-child img", red)
	v.sees(".thumbnail:last-child img", green)
	waiting := c.later(bounded(t), "wait_for_human", args{"pageId": page})
	v.click(".card .help")

	x, y := v.inPicture(8, 60)
	end, _ := v.inPicture(300, 60)
	v.do("Input.dispatchMouseEvent", args{"type": "mousePressed", "x": x, "y": y, "button": "left", "clickCount": 1})
	v.do("Input.dispatchMouseEvent", args{"type": "mouseMoved", "x": end, "y": y, "button": "left"})
	v.do("Input.dispatchMouseEvent", args{"type": "mouseReleased", "x": end, "y": y, "button": "left", "clickCount": 1})
	v.titleIs("Slid to 100")
	v.clickRow(2)
	v.sees(".live", blue)
	v.click(".back")
	v.sees(".live", red)
	v.click(".stage .resume")
	assert.False(t, receive(t, waiting).IsError)

	// Without a viewport tag, a phone lays the page out 980 pixels wide.
	c.ok("emulate", args{"viewport": "390x844x3,mobile,touch"})
	v.until(`Math.round($('.live').dataset.width) === 980`)
	v.click(".take-over")
	v.clickRow(2)
	v.titleIs("Next")
	v.click(".back")
	v.sees(".live", red)

	v.clickRow(3)
	v.click(".tab:last-child")
	v.sees(".live", green)
	v.click(".stage .resume")
	v.reads(".stage .state", "Idle") // a page that hangs holds up no decision
}

func TestWatchingDisturbsNoScreenshotOrRecording(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	c := m.connect(t, "--experimentalScreencast", "--viewport=640x480")
	c.open(serve(t, routes{"/": `<body style="margin: 0; height: 1000px; background: red">` + flickering}).URL)
	v := m.view(t)
	v.sees(".card img", red)
	assert.Greater(t, picture(t, c.call("take_screenshot", args{"fullPage": true})).Bounds().Dy(), 999)
	c.ok("screencast_start", args{"filePath": "watched.mp4"})
	c.eval(`document.body.style.background = 'blue'`)
	v.sees(".card img", blue)
	v.click(".thumbnail")
	v.sees(".live", blue)
	assert.Equal(t, `[640,480]`, v.eval(`[$('.live').dataset.width, $('.live').dataset.height].map(Math.round)`))
	c.eval(drawFrames)
	c.ok("screencast_stop", nil)
	assert.Positive(t, readVideo(t, c.dir+"/watched.mp4").frames)
	c.eval(`document.body.style.background = 'lime'`)
	v.sees(".live", green)
}
