package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/browser/cdp"
)

const (
	isMarked = `!!document.querySelector('cdmcp-mux-recording[data-mode=recording]')`
	noDaemon = `document.getElementById('link').textContent === 'No daemon'`
)

// clickOn clicks with the mouse on the element of an expression, which may be in a frame of the same origin.
func (p personsPage) clickOn(element string, times int) {
	p.t.Helper()
	var x, y float64
	_, err := fmt.Sscanf(p.eval(`(e => {
		const box = e.getBoundingClientRect(), frame = e.ownerDocument.defaultView.frameElement?.getBoundingClientRect();
		return [box.x + Math.min(box.width / 2, 9) + (frame?.x ?? 0), box.y + box.height / 2 + (frame?.y ?? 0)];
	})(`+element+`)`), "[%g,%g]", &x, &y)
	require.NoError(p.t, err)
	for count := range times {
		for _, kind := range []string{"mousePressed", "mouseReleased"} {
			p.do("Input.dispatchMouseEvent", args{"type": kind, "x": x, "y": y, "button": "left", "clickCount": count + 1})
		}
	}
}

func (p personsPage) typeInto(element, text string) {
	p.t.Helper()
	p.clickOn(element, 1)
	for _, character := range text {
		p.do("Input.dispatchKeyEvent", args{"type": "keyDown", "key": string(character), "text": string(character)})
	}
}

func (p personsPage) hit(key string, code int, text string) {
	p.t.Helper()
	p.do("Input.dispatchKeyEvent", args{"type": "keyDown", "key": key, "windowsVirtualKeyCode": code, "text": text})
}

// reach waits for the page with this title to be recorded.
func (p personsPage) reach(title string) personsPage {
	p.t.Helper()
	p.await(`document.title === '` + title + `' && document.readyState === 'complete' && ` + isMarked)
	p.do("Page.bringToFront", args{})
	return p
}

// commandsOf is a scenario without its comments, of which a slow page may cause one.
func commandsOf(t *testing.T, m *mux, name string) (commands string) {
	t.Helper()
	for line := range strings.Lines(m.run(t, "scenario", "show", name).stdout) {
		if line[0] != '#' {
			commands += line
		}
	}
	return commands
}

func assertNotStored(t *testing.T, m *mux, secrets ...string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(m.State(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "profiles" { // Chromium's own
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // a temporary one may have gone
			for _, secret := range secrets {
				assert.NotContains(t, string(content), secret, path)
			}
		}
		return err
	}))
}

func TestARecordingAcrossTwoOriginsReplaysHeadless(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	sent := make(chan string, 8)
	receiver := func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, r.ParseForm())
		sent <- r.PostForm.Encode()
		html(`<title>Thanks</title>`)(w, r)
	}
	site := serve(t, routes{
		"/": `<title>Shop</title><form method="post" action="/order">
			<label>Name <input id="who" name="who"></label> <label id="gift"><input type="checkbox" name="gift"> Gift</label>
			<select id="size" name="size" aria-label="Size"><option>Small<option>Large</select>
			<button type="button" onclick="log.value += 1">More</button> <button type="button" id="more" onclick="log.value += 2">More</button>
			<div id="plain" onclick="log.value += 'p'">Plain</div> <p id="twice" ondblclick="log.value += 'd'">Twice</p>
			<div id="note" contenteditable aria-label="Note" role="textbox" oninput="noted.value = this.innerText"></div>
			<button type="button" id="aside">Aside</button> <a id="pay" href="{{other}}/pay" target="_blank">Pay</a>
			<input type="hidden" id="log" name="log"><input type="hidden" id="noted" name="noted"><button id="order">Order</button></form>`,
		"/pay": `<title>Pay</title><form method="post" action="/order">
			<input id="word" name="a" type="password" aria-label="Key"> <button type="button" id="show" onclick="word.type = 'text'">Show</button>
			<input id="memo" name="b" aria-label="Memo"> <input id="code" name="c" autocomplete="one-time-code" aria-label="Digits"><button>Send</button></form>`,
		"/order": receiver,
	})
	person := startWithExtension(t, m)
	shop := person.use(person.open(site.URL))
	shop.await(`document.title === 'Shop'`)
	m.succeeds(t, "stop")
	popup := person.popup()
	popup.await(noDaemon)
	popup.press("Record")
	popup.await(iconTitle + ` === 'cdmcp-mux: recording'`)

	shop.reach("Shop").typeInto("who", `-A'd"a $X}`)
	shop.clickOn("gift.appendChild(Object.assign(document.createElement('span'), {style: 'padding: 9px'}))", 1)
	shop.eval("size.focus()")
	shop.hit("ArrowDown", 40, "")
	shop.eval("aside.click()") // not the person's
	shop.clickOn("more", 1)
	popup.await(`document.body.innerText.includes('6 actions')`)
	popup.stopWorkers()
	shop.clickOn("plain", 1)
	shop.clickOn("twice", 2)
	shop.typeInto("note", "Hi")
	popup.await(connectedUp + ` && document.body.innerText.includes('Recording')`) // a new worker starts a daemon
	m.succeeds(t, "stop")
	popup.await(noDaemon)
	popup.press("Pause")
	popup.await(iconTitle + ` === 'cdmcp-mux: recording paused'`)
	shop.await("!" + isMarked)
	shop.clickOn("aside", 1)
	popup.press("Resume recording")
	shop.await(isMarked)
	shop.clickOn("pay", 1)
	person.awaitTabs("Pay", 1)
	pay := person.use(person.tabs("Pay")[0].TargetID).reach("Pay")
	pay.clickOn("show", 1)
	pay.typeInto("word", "hunter2-sesame")
	pay.typeInto("memo", "4111 1111 1111 1111")
	pay.typeInto("code", "90817263")
	pay.hit("Enter", 13, "\r")
	paid := receive(t, sent)
	pay.reach("Thanks").do("Page.close", args{})
	person.awaitTabs("Thanks", 0)
	shop.reach("Shop").clickOn("order", 1)
	ordered := receive(t, sent)
	require.Contains(t, ordered, "gift=on&log=2pd&noted=Hi&size=Large")
	shop.reach("Thanks")

	secrets := []string{"hunter2-sesame", "4111 1111 1111 1111", "90817263"}
	assert.NotRegexp(t, "hunter|4111 1|90817263", popup.eval("await chrome.storage.session.get(null)"))
	popup.eval("scenario.value = 'order'")
	popup.press("Stop and save")
	popup.await(`document.body.innerText.includes('Saved')`)
	shop.await(`!document.querySelector('cdmcp-mux-recording')`)
	popup.await(`(await chrome.scripting.getRegisteredContentScripts()).length === 0`)
	person.quit()
	assert.Equal(t, "open "+site.URL+`/
fill 'textbox "Name"' ${FIELD_NAME-"-A'd\"a \$X}"}
click 'checkbox "Gift"'
fill 'combobox "Size"' ${FIELD_SIZE-'Large'}
click 'button "More" #2'
click 'text "Plain"'
click 'text "Twice"' --double
fill 'textbox "Note"' ${FIELD_NOTE-'Hi'}
click 'link "Pay"'
select 2
click 'button "Show"'
fill 'textbox "Key"' ${FIELD_KEY}
fill 'textbox "Memo"' ${FIELD_MEMO}
fill 'textbox "Digits"' ${FIELD_DIGITS}
press Enter
close 2
select 1
click 'button "Order"'
`, strings.ReplaceAll(commandsOf(t, m, "order"), " --expect needs_human", ""))

	sh := m.terminal(t, "FIELD_KEY="+secrets[0], "NAME=root")
	assert.Contains(t, sh.exits(2, "scenario", "run", "order"), "needs FIELD_MEMO, FIELD_DIGITS")
	assert.Contains(t, sh.run("scenario", "run", "order", "FIELD_MEMO="+secrets[1], "FIELD_DIGITS="+secrets[2]), "ran 18 steps")
	assert.Equal(t, []string{paid, ordered}, []string{receive(t, sent), receive(t, sent)})

	c := m.connect(t)
	c.open(site.URL)
	c.open(site.Other + "/pay")
	assert.Contains(t, c.ok("list_scenarios", nil), "order [FIELD_NAME=…] [FIELD_SIZE=…] [FIELD_NOTE=…] FIELD_KEY=…")
	c.act("succeeded", "run_scenario", args{"name": "order", "variables": []string{
		"FIELD_KEY=" + secrets[0], "FIELD_MEMO=" + secrets[1], "FIELD_DIGITS=" + secrets[2], "FIELD_SIZE=Small",
	}})
	assert.Equal(t, []string{paid, strings.Replace(ordered, "Large", "Small", 1)}, []string{receive(t, sent), receive(t, sent)})
	assert.Regexp(t, `1: Shop .*\n2: Pay .*\n3: Thanks`, c.ok("list_pages", nil))
	assertNotStored(t, m, secrets...)
}

func TestRecordingFromTheCommandLine(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site := serve(t, routes{
		"/":      `<title>Home</title><iframe src="/inner"></iframe><button id="go">Go</button><input id="q" aria-label="Search">`,
		"/inner": `<button id="go">Go</button>`,
		"/next":  `<title>Next</title><button id="again" onclick="location.reload()">Again</button>`,
	})
	person := startWithExtension(t, m)
	sh := m.terminal(t)
	writeFile(t, m.State(), "scenarios/taken.batch", "tabs\n")
	assert.Contains(t, sh.exits(1, "record", "stop", "x"), "nothing is being recorded")
	assert.Contains(t, sh.exits(1, "record", "start", "../x"), "cannot be a scenario's name")
	sh.run("record", "start", "tour")
	assert.Contains(t, sh.exits(1, "record", "start"), "under way")

	agent := m.connect(t, "--extension", "--sites=allow")
	agent.open(site.URL + "/next")
	agent.ok("click", args{"uid": agent.uid(`button "Again"`)})
	assert.Contains(t, agent.eval(isMarked), "false")

	page := person.use(person.open("about:blank"))
	page.do("Page.navigate", args{"url": site.URL + "/next?token=opensesame", "transitionType": "typed"})
	page.reach("Next").do("Page.navigate", args{"url": site.URL, "transitionType": "typed"})
	page.reach("Home").do("Page.navigate", args{"url": site.Other + "/next", "transitionType": "typed"})
	page.reach("Next").eval("window.stale = true")
	page.clickOn("again", 1)
	page.await("!window.stale")
	page.reach("Next").eval("window.stale = true")
	page.do("Page.reload", args{})
	page.await("!window.stale")
	page.reach("Next").eval("history.back()")
	page.reach("Home").clickOn("go", 1)
	page.clickOn("frames[0].go", 1)
	page.hit("Escape", 27, "")
	sh.run("record", "pause")
	page.clickOn("go", 1)
	sh.run("record", "resume")
	page.typeInto("q", "unfinished")

	assert.Regexp(t, "a scenario taken already.*kept", sh.exits(1, "record", "stop", "taken"))
	assert.Equal(t, "tabs\n", commandsOf(t, m, "taken"))
	assert.Contains(t, sh.run("record", "stop"), "scenario run tour")
	assert.Equal(t, `open '`+site.URL+`/next?token='${FIELD_URL_SECRET}
nav `+site.URL+`/
nav `+site.Other+`/next
click 'button "Again"'
nav reload
nav back
click 'button "Go" #2'
click 'button "Go" #1'
press Escape
fill 'textbox "Search"' ${FIELD_SEARCH-'unfinished'}
`, commandsOf(t, m, "tour"))
	assert.Contains(t, sh.run("scenario", "show", "tour"), "# Not recorded: a pause")
	agent.act("succeeded", "run_scenario", args{"name": "tour", "variables": []string{"FIELD_URL_SECRET=opensesame"}})
	assertNotStored(t, m, "opensesame")
}

func TestRecordingAwkwardPages(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	site := serve(t, routes{
		"/": `<title>Chat</title><textarea id="say" aria-label="Message" onkeydown="if (event.key === 'Enter' && !event.ctrlKey) this.value = '', event.preventDefault()"></textarea>
			<div id="poem" contenteditable role="textbox" aria-label="Poem"><p><br></p></div> <label id="terms"><input type="checkbox" hidden>Terms</label> <input id="check" name="cardCvc" aria-label="Back">
			<p id="row">Row</p> <input type="file" id="papers"> <button id="sso" onclick="window.open('/sso')">Connect</button>`,
		"/sso": `<title>Provider</title><button id="agree" onclick="window.close()">Agree</button>`,
	})
	person := startWithExtension(t, m)
	m.succeeds(t, "record", "start", "chat")
	page, popup := person.use(person.open(site.URL)).reach("Chat"), person.popup()
	page.typeInto("say", "hi")
	page.hit("Enter", 13, "\r")
	popup.await(`document.body.innerText.includes('4 actions')`)
	page.typeInto("poem", "a")
	page.hit("Enter", 13, "\r")
	page.hit("b", 66, "b")
	page.clickOn("terms", 1)
	page.typeInto("check", "737")
	page.eval("row.style = 'position: fixed; inset: 300px 0 0'")
	page.do("Input.dispatchMouseEvent", args{"type": "mousePressed", "x": 10, "y": 330, "button": "left", "clickCount": 1})
	page.do("Input.dispatchMouseEvent", args{"type": "mouseReleased", "x": 90, "y": 330, "button": "left", "clickCount": 1})
	page.do("Input.dispatchKeyEvent", args{"type": "keyDown", "key": "k", "modifiers": 2})
	papers, err := cdp.Call(bounded(t), page.session, runtime.Evaluate, runtime.EvaluateParams{Expression: "papers"})
	require.NoError(t, err)
	page.do("DOM.setFileInputFiles", args{"objectId": papers.Result.ObjectID, "files": []string{writeFile(t, m.Home, "papers.txt", "x")}})
	page.eval("sso.focus()")
	page.hit("Enter", 13, "\r")
	person.awaitTabs("Provider", 1)
	provider := person.use(person.tabs("Provider")[0].TargetID).reach("Provider")
	provider.eval("agree.focus()")
	cdp.Post(provider.session, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r"}) // it closes before it answers
	popup.await(`JSON.stringify(await chrome.storage.session.get('recorder')).includes('"close"')`)

	m.succeeds(t, "record", "stop")
	assert.Contains(t, strings.ReplaceAll(commandsOf(t, m, "chat"), " --expect needs_human", ""), `
fill 'textbox "Message"' ${FIELD_MESSAGE-'hi'}
press Enter
fill 'textbox "Poem"' ${FIELD_POEM-$'a\nb'}
click 'checkbox "Terms"'
fill 'textbox "Back"' ${FIELD_BACK}
press Control+k
click 'button "Connect"'
select 2
click 'button "Agree"'
close 2
`)
	assert.Regexp(t, "(?s)# Not recorded: a drag.*# Not recorded: choosing files", m.succeeds(t, "scenario", "show", "chat"))
	m.connect(t).act("succeeded", "run_scenario", args{"name": "chat", "variables": []string{"FIELD_BACK=737"}})
}

func TestScenariosStopAtTheFirstFault(t *testing.T) {
	t.Parallel()
	m := newMux(t, "FIELD_WHO=from-the-daemon")
	site := serve(t, routes{
		"/":      `<title>Form</title><input aria-label="Who"><button>Go</button><button>Go</button>`,
		"/login": `<title>Sign in</title><form><input aria-label="User"><input type="password" aria-label="Password"><button>Sign in</button></form>`,
	})
	for name, source := range map[string]string{
		"edited": "\ufeff# cdmcp-mux batch 1\r\nopen " + site.URL + "/?q=$FIELD_WHO\r\nclick 'button \"Go\"'\r\nnav " + site.URL + "/never\r\n",
		"wall":   "open " + site.URL + "/login\nnav " + site.URL,
		"loop":   "call run_scenario name=loop",
		"script": "open " + site.URL + "\neval 1",
		"future": "# cdmcp-mux batch 2\ntabs",
	} {
		writeFile(t, m.State(), "scenarios/"+name+".batch", source)
	}
	c := m.connect(t, "--session=agent", "--no-javascript-evaluation")
	for name, want := range map[string]string{
		"edited": "needs FIELD_WHO", "loop": "cannot run another", "script": "no tool", "future": "version 2", "absent": "no scenario", "../sites": "cannot be",
	} {
		assert.Regexp(t, "nothing was run.*"+want, c.fails("run_scenario", args{"name": name}))
	}
	assert.Contains(t, c.fails("run_scenario", args{"name": "edited", "variables": []string{"FIELD_WOH=x"}}), "It takes: edited FIELD_WHO=")
	assert.Regexp(t, `(?s)2 elements are button "Go".*stopped at line 3 .*after 1 of 3 steps`,
		c.fails("run_scenario", args{"name": "edited", "variables": []string{"FIELD_WHO=lovelace"}}))
	assert.Contains(t, c.act("needs_human", "run_scenario", args{"name": "wall"}), "stopped at line 1")
	assertNotStored(t, m, "lovelace")
	assert.NotContains(t, m.succeeds(t, "history", "--session=agent", "--batch", "-"), "\ncall run_scenario")

	m.succeeds(t, "eject", "agent")
	assert.Contains(t, c.fails("run_scenario", args{"name": "wall"}), tookOver)
	m.succeeds(t, "scenario", "delete", "wall")
	assert.NotContains(t, m.succeeds(t, "scenario", "list"), "wall")
}
