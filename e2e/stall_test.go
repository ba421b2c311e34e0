package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// signalThen is a script that tells the test's server that it has started, and goes on with the rest.
func signalThen(rest string) string {
	return `() => { const x = new XMLHttpRequest(); x.open('GET', '/started', false); x.send(); ` + rest + ` }`
}

func openedGate() *gate {
	g := newGate("")
	g.open()
	return g
}

// Each row gets one session stuck for good. Its neighbour on the same site then works, and so does its own list.
func TestAStuckSessionHoldsUpNobody(t *testing.T) {
	t.Parallel()
	for name, row := range map[string]struct {
		tool      string
		arguments func(s site) args
	}{
		"slow load":      {"navigate_page", func(s site) args { return args{"url": s.URL + "/never", "timeout": 600_000} }},
		"dialog":         {"navigate_page", func(s site) args { return args{"url": s.URL + "/alert"} }},
		"console flood":  {"navigate_page", func(s site) args { return args{"url": s.URL + "/flood", "timeout": 600_000} }},
		"endless script": {"evaluate_script", func(site) args { return args{"function": signalThen("for (;;);")} }},
	} {
		t.Run(name, func(t *testing.T) {
			started := openedGate()
			never := newGate("")
			never.arrive = started.arrive
			site := serve(t, routes{
				"/": `<button onclick="this.textContent = 'Done'">Go</button>`, "/started": started, "/never": never,
				"/alert": `<script>(` + signalThen("alert(1)") + `)()</script>`,
				"/flood": `<script>(` + signalThen("for (let i = 0; i < 20000; i++) console.log('line', i)") + `)()</script><img src="/never">`,
			})
			stuck, neighbour := connect(t), connect(t)
			stuck.open(site.URL)
			stuck.later(t.Context(), row.tool, row.arguments(site))
			receive(t, started.reached)

			neighbour.open(site.URL)
			assert.Contains(t, neighbour.act("succeeded", "click", args{"uid": neighbour.uid("Go"), "includeSnapshot": true}), "Done")
			assert.Equal(t, 2, stuck.open("about:blank"))
			assert.NotContains(t, stuck.ok("close_page", args{"pageId": 1}), "\n1: ")
		})
	}
}

func TestWaitForLeavesThePageToOtherCalls(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<button onclick="this.textContent = 'Arr' + 'ived'">Go</button>`)
	uid := c.uid("Go")
	waiting := c.later(t.Context(), "wait_for", args{"text": []string{"Arrived"}})
	eventually(t, "the wait has begun", func() bool { return c.session().LastCall.Tool == "wait_for" })
	c.act("succeeded", "click", args{"uid": uid})
	assert.Contains(t, receive(t, waiting).Text, `button "Arrived"`)
}

func TestAClientThatDoesNotReadHoldsUpNobody(t *testing.T) {
	t.Parallel()
	const calls = 60 // far more than the pipe and the socket hold
	last := openedGate()
	deaf := shared(t).connectRaw(t, "{}")
	deaf.sendCall(1, "new_page", args{"url": serve(t, routes{"/": "", "/started": last}).URL})
	for id := 2; id < calls; id++ {
		deaf.sendCall(id, "evaluate_script", args{"function": "() => 'x'.repeat(20000)"})
	}
	deaf.sendCall(calls, "evaluate_script", args{"function": signalThen("")})
	receive(t, last.reached)

	assert.Contains(t, onPage(t, "<h1>Free</h1>").snapshot(), "Free")
	whole := 0
	for range calls {
		whole += strings.Count(string(deaf.next().Result), strings.Repeat("x", 20000))
	}
	assert.Equal(t, calls-2, whole)
}

func TestCancellingACallFreesItsTab(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"promise": "return new Promise(() => {})", "loop": "for (;;);"} {
		t.Run(name, func(t *testing.T) {
			started := openedGate()
			c := connect(t)
			c.open(serve(t, routes{"/": "<h1>Alive</h1>", "/started": started}).URL)
			ctx, cancel := context.WithCancel(t.Context())
			abandoned := c.later(ctx, "evaluate_script", args{"function": signalThen(script)})
			receive(t, started.reached)
			cancel()
			receive(t, abandoned)
			assert.Contains(t, c.snapshot(), "Alive")
		})
	}
}
