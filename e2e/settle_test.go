package e2e

import (
	"bufio"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// latency is the servers' own slowness, which is what these tests are about.
const latency = 80 * time.Millisecond

func talkOnWebSocket(talk func(*bufio.ReadWriter)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		acceptWebSocket(w, r)
		if connection, stream, err := http.NewResponseController(w).Hijack(); err == nil {
			defer connection.Close()
			talk(stream)
		}
	}
}

func pushMessage(w *bufio.ReadWriter) error {
	_, _ = w.WriteString("\x81\x01!") // a text frame of one byte; Flush has the error
	return w.Flush()
}

func answerSlowly(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-time.After(latency):
			w.Header().Set("Cache-Control", "no-store")
			next.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

func TestAnActionWaitsForItsLateEffects(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/": `<button onclick="effect()">Go</button><p id="out"></p><form action="/slow" method="post"></form>
			<script>show = () => out.textContent = 'arrived'.toUpperCase(); opened = new Promise(resolve => (socket = new WebSocket('/socket')).onopen = resolve)</script>`,
		"/socket": talkOnWebSocket(func(w *bufio.ReadWriter) {
			if _, err := w.ReadByte(); err == nil {
				time.Sleep(latency)
				_ = pushMessage(w) // the row fails without it
			}
		}),
		"/slow":    answerSlowly(html("<h1>ARRIVED</h1>")),
		"/slow.js": answerSlowly(contentOfType("text/javascript", "setTimeout(show, 20)")),
		"/app":     `<body><script>fetch('/slow').then(r => r.text()).then(text => document.body.innerHTML = text)</script>`,
	})
	c := connect(t)
	for name, effect := range map[string]string{
		"frames":          "requestAnimationFrame(() => requestAnimationFrame(show))",
		"timer":           "setTimeout(show, 250)",
		"countdown":       "let n = 3; const id = setInterval(() => --n || (clearInterval(id), show()), 40)",
		"idle":            "requestIdleCallback(show)",
		"posted task":     "scheduler.postTask(show, {delay: 100})",
		"fetch":           "fetch('/slow').then(r => r.text()).then(show)",
		"stream":          "const body = (await fetch('/slow')).body.getReader(); while (!(await body.read()).done); setTimeout(show, 50)",
		"xhr":             "const x = new XMLHttpRequest(); x.open('GET', '/slow'); x.onload = () => setTimeout(show, 30); x.send()",
		"chain":           "setTimeout(async () => { await fetch('/slow'); await fetch('/slow'); requestAnimationFrame(show) }, 30)",
		"import":          "import('/slow.js')",
		"script":          "document.body.append(Object.assign(document.createElement('script'), {src: '/slow.js'}))",
		"database":        "indexedDB.open('db').onsuccess = show",
		"animation":       "await out.animate({opacity: [0, 1]}, 150).finished; show()",
		"channel":         "const {port1, port2} = new MessageChannel(); port1.onmessage = () => setTimeout(show, 50); port2.postMessage(0)",
		"socket":          "socket.onmessage = () => setTimeout(show, 20); socket.send('?')",
		"navigation":      "location = '/slow'",
		"form":            "document.forms[0].submit()",
		"late navigation": "fetch('/slow').then(() => setTimeout(() => location = '/slow', 50))",
		"application":     "location = '/app'",
	} {
		c.row(name, func(t *testing.T, c *client) {
			c.act("succeeded", "navigate_page", args{"url": site.URL, "initScript": "effect = async () => {" + effect + "}"})
			c.eval("await opened")
			assert.Contains(t, c.act("succeeded", "click", args{"uid": c.uid("Go"), "includeSnapshot": true}), "ARRIVED")
		})
	}
}

func TestAPagesOwnWorkIsNeitherAwaitedNorCounted(t *testing.T) {
	t.Parallel()
	ticker := talkOnWebSocket(func(w *bufio.ReadWriter) {
		for pushMessage(w) == nil {
			time.Sleep(latency / 8)
		}
	})
	c := connect(t)
	c.open(serve(t, routes{"/ticker": ticker, "/never": newGate(""), "/status/{code}": answerWithStatus, "/": `<button>Inert</button> <button onclick="this.textContent = 'Done'">Live</button>
		<p id="clock"></p><style>@keyframes spin {to {rotate: 1turn}}</style><p style="animation: spin .3s infinite">Spinner</p>
		<script>
			ticks = polls = 0;
			const tick = () => clock.textContent = ++ticks;
			setInterval(tick, 10);
			(function draw() { tick(); requestAnimationFrame(draw) })();
			(function poll() { fetch('/status/500?' + ticks).then(r => r.text()).then(() => { tick(); console.error('poll failed'); polls++; setTimeout(poll, 10) }) })();
			(async () => { for (;;) { await new Promise(resolve => setTimeout(resolve, 15)); tick() } })();
			new WebSocket('/ticker').onmessage = () => { tick(); setTimeout(tick, 5) };
			(function ask() { const x = new XMLHttpRequest(); x.open('GET', '/status/200'); x.onload = () => { tick(); setTimeout(ask, 10) }; x.send() })();
			const {port1, port2} = new MessageChannel();
			port1.onmessage = tick;
			setInterval(() => port2.postMessage('render'), 10);
			fetch('/never');
		</script>`}).URL)
	c.eval("polls = 0")
	eventually(t, "the page has polled unprompted", func() bool {
		return c.ok("evaluate_script", args{"function": "() => polls > 8", "waitForStableDom": false}) == "Script ran on page and returned:\n```json\ntrue\n```"
	})
	for range 3 {
		assert.Equal(t, "Verdict: uncertain - the event was delivered, and nothing on the page changed", lastLine(c.click("uncertain", "Inert")))
	}
	assert.Equal(t, "Verdict: succeeded - DOM changed", lastLine(c.click("succeeded", "Live")))
}

func TestWorkWithoutEndIsGivenUpOn(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/never": newGate(""), "/": `<p id="out"></p><button onclick="fetch('/never')">Hang</button> <a href="/never?frame" target="f">Frame</a><iframe name="f"></iframe>
		<button onclick="(function again() { out.textContent += '.'; setTimeout(again, 5) })()">Loop</button>`}).URL)
	assert.Equal(t, "Verdict: succeeded - DOM changed", lastLine(c.click("succeeded", "Loop")))
	assert.Contains(t, c.click("uncertain", "Hang"), "it sent 1 request; a request is still under way")
	assert.Contains(t, c.click("uncertain", "Frame"), "a frame is still loading")
}

func TestInstrumentationLeavesThePageAsItIs(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/data": "data", "/": `<button onclick="probe()">Probe</button><script>
		seen = {};
		const caught = f => { try { f() } catch (e) { return e.name } };
		onunhandledrejection = e => seen.unhandled = e.reason.name;
		onerror = message => void (seen.thrown = message);
		async function probe() {
			seen.shape = [setTimeout, fetch, XMLHttpRequest.prototype.send].map(f => f.name + f.length + /native code/.test(f)).join();
			class Socket extends WebSocket {}
			seen.classes = [new Socket('/data') instanceof Socket, WebSocket.prototype.constructor === WebSocket, WebSocket.OPEN, caught(() => WebSocket('/'))].join();
			seen.illegal = [caught(() => setTimeout.call({}, () => {})), caught(() => requestAnimationFrame()), caught(() => new XMLHttpRequest().send())].join();
			setTimeout(function (...given) { seen.timer = [this === window, ...given].join() }, 0, 'a', 'b');
			setTimeout('seen.text = true');
			setTimeout(() => { throw new Error('mine') });
			clearTimeout(setTimeout(() => seen.cleared = 'ran', 10));
			clearInterval(setTimeout(() => seen.cleared = 'ran', 10));
			requestAnimationFrame(time => seen.frame = typeof time);
			fetch('http://');
			seen.order = '';
			for (const n of [1, 2]) setTimeout(() => { seen.order += n; queueMicrotask(() => seen.order += 'm') });
			const sync = new XMLHttpRequest();
			sync.open('GET', '/data', false);
			sync.send();
			const {port1, port2} = new MessageChannel();
			port2.postMessage('kept');
			const response = await fetch('/data');
			seen.bodies = [response instanceof Response, await response.text() === sync.responseText].join();
			seen.message = (await new Promise(resolve => port1.onmessage = resolve)).data;
			const stop = new AbortController();
			fetch('/data', {signal: stop.signal}).catch(e => seen.aborted = e.name);
			stop.abort();
		}
	</script>`}).URL)
	const traces = `[Object.getOwnPropertyNames(window).filter(name => /cdmcp|track|expose|watch/i.test(name) && !/^[A-Z]/.test(name)), document.documentElement.outerHTML]`
	before := c.eval(traces)
	c.ok("click", args{"uid": c.uid("Probe")})
	c.holds("seen", args{
		"shape": "setTimeout1true,fetch1true,send0true", "illegal": "TypeError,TypeError,InvalidStateError", "timer": "true,a,b", "text": true,
		"classes": "true,true,1,TypeError", "thrown": "Uncaught Error: mine", "frame": "number", "unhandled": "TypeError", "order": "1m2m", "bodies": "true,true", "message": "kept", "aborted": "AbortError",
	})
	assert.Regexp(t, `^\[\[\],`, before)
	assert.Equal(t, before, c.eval(traces))
	assert.NotContains(t, c.ok("list_console_messages", args{"includeStackTraces": true}), "cdmcp")
}

func TestAPageThatReplacesBuiltInsCanBeDriven(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'unsafe-inline'; require-trusted-types-for 'script'")
		html(`<input id="who" aria-label="Name"><button onclick="setTimeout(() => document.title = who.value, 50)">Go</button><script>
			const broken = () => { throw new Error('replaced') };
			window.Promise = window.Event = window.queueMicrotask = Element.prototype.getBoundingClientRect = document.querySelectorAll = broken;
			Array.prototype.toJSON = () => 'as old libraries do';
		</script>`)(w, r)
	}}).URL)
	c.fill("succeeded", "Name", "Ann")
	c.click("succeeded", `"Go"`)
	c.holds("document.title", "Ann")
}

func TestASnapshotDoesNotTakeAnActionsListenersForThePages(t *testing.T) {
	t.Parallel()
	const row = `row "a | b"` // its cells would get lines of their own if a script listened for clicks
	c := onPage(t, `<title>Sign in</title><input type="password"><button>Help</button><table aria-label="Sheet"><tr><td class="day">a<td>b</table>`)
	assert.Contains(t, c.snapshot(), row)
	assert.Contains(t, c.ok("click", args{"uid": c.uid(`button "Help"`), "includeSnapshot": true}), row)
}
