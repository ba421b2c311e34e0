package e2e

import (
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConsoleMessagesReadAsInDevTools(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/": `<script src="/app.js"></script>`, "/app.js": contentOfType("text/javascript", `function report() {
  console.log('user', {name: 'Ann', tags: ['a'], deep: {n: 1}}, [1, 'two'], new Map([['k', 1]]), null, undefined);
}
report();
console.info('%s has %d%% of %cstyle', 'Ann', 5.5, 'color: red', 'left');
for (let i = 0; i < 3; i++) console.warn('again');
console.error(new TypeError('logged'));
Promise.reject(new Error('rejected'));
throw new Error('thrown');`)}).URL)
	assert.Equal(t, []string{
		`msgid=1 [log] user {name: "Ann", tags: Array(1), deep: {…}} [1, "two"] Map(1) {"k" => 1} null undefined (6 args)`,
		`msgid=2 [info] Ann has 5% of style left (5 args)`,
		`msgid=3 [warn] again (1 args) [3 times]`,
		`msgid=6 [error] TypeError: logged (1 args)`,
		`msgid=7 [error] Uncaught Error: thrown (0 args)`,
		`msgid=8 [error] Uncaught (in promise) Error: rejected (0 args)`,
	}, linesFrom("msgid=", c.ok("list_console_messages", nil)))
	assert.Contains(t, c.ok("list_console_messages", args{"includeStackTraces": true}), "(6 args)\n  at report (app.js:2:11)\n  at <anonymous> (app.js:4:1)\n")

	detail := c.ok("get_console_message", args{"msgid": 1})
	assert.Contains(t, detail, "### Arguments\nArg #0: user\n"+`Arg #1: {"name":"Ann","tags":["a"],"deep":{"n":1}}`)
	assert.Contains(t, detail, "### Stack trace\nat report (app.js:2:11)")
	assert.Contains(t, c.fails("get_console_message", args{"msgid": 99}), "no message with msgid 99")
}

func TestConsoleListIsFilteredAndPaged(t *testing.T) {
	t.Parallel()
	c := onPage(t, `<script>for (let i = 1; i <= 5; i++) console[i % 2 ? 'log' : 'error']('line ' + i)</script>`, "--maxNavigationSaved=2")
	listed := func(arguments args) string { return c.ok("list_console_messages", arguments) }
	assert.Equal(t, []string{"msgid=2 [error] line 2 (1 args)", "msgid=4 [error] line 4 (1 args)"}, linesFrom("msgid=", listed(args{"types": []string{"error"}})))
	assert.Len(t, linesFrom("msgid=", listed(args{"pattern": `(?i)^LINE [1-3]$`})), 3)
	assert.Contains(t, listed(args{"pattern": "absent"}), "<no console messages found>")
	assert.Contains(t, c.fails("list_console_messages", args{"pattern": "("}), "no regular expression")
	assert.Contains(t, listed(args{"pageSize": 2, "pageIdx": 1}), "Showing 3-4 of 5 (Page 2 of 3).\nNext page: 2\nPrevious page: 0\nmsgid=3 ")
	assert.Contains(t, listed(args{"pageSize": 2, "pageIdx": 3}), "Showing 1-2 of 5")

	for range 2 {
		c.ok("navigate_page", args{"type": "reload"})
		assert.Len(t, linesFrom("msgid=", listed(nil)), 5)
		assert.Len(t, linesFrom("msgid=", listed(args{"includePreservedMessages": true})), 10)
	}
	assert.Contains(t, c.ok("get_console_message", args{"msgid": 6}), "Message: log> line 1")
}

func TestTheOldestEntriesAreDroppedAndCounted(t *testing.T) {
	t.Parallel()
	c := onPage(t, "<h1>Busy</h1>")
	c.eval(`(async () => { for (let i = 1; i <= 1005; i++) console.log('line', i) })()`)
	listed := c.ok("list_console_messages", args{"pageSize": 1})
	assert.Contains(t, listed, "line 6 ")
	assert.Contains(t, listed, "5 messages dropped")
}

func TestConsoleHasWorkersAndIssues(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{
		"/":          `<script>const old = new XMLHttpRequest(); old.open('GET', '/', false); new Worker('/worker.js').onmessage = () => document.body.append('Worked')</script>`,
		"/worker.js": contentOfType("text/javascript", "console.log('from the worker'); fetch('/').then(() => postMessage(0))"),
	}).URL)
	c.ok("wait_for", args{"text": []string{"Worked"}})
	assert.Equal(t, []string{"msgid=1 [log] from the worker (1 args)"}, linesFrom("msgid=", c.ok("list_console_messages", args{"types": []string{"log"}})))
	assert.NotContains(t, c.ok("list_network_requests", nil), "pending")
	assert.Contains(t, c.ok("list_network_requests", args{"resourceTypes": []string{"fetch"}}), "[200]")

	issue := find(t, `msgid=(\d+) \[issue\] DeprecationIssue: \w+ \(count: 1\)`, c.ok("list_console_messages", args{"types": []string{"issue"}}))
	assert.Contains(t, c.ok("get_console_message", args{"msgid": issue}), "### Affected resources")
}

func TestOurScriptsLogNothingInASandboxedPage(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.open(serve(t, routes{"/": http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "sandbox")
		_, _ = io.WriteString(w, `<!doctype html><input aria-label="Name"><button>Go</button>`)
	})}).URL)
	assert.Contains(t, c.ok("fill", args{"uid": c.uid(`textbox "Name"`), "value": "Ada"}), "value changed")
	c.ok("click", args{"uid": c.uid(`button "Go"`)})
	c.ok("drag", args{"from_uid": c.uid(`button "Go"`), "to_uid": c.uid(`textbox "Name"`)}) // which waits for timers
	assert.NotContains(t, c.ok("list_console_messages", nil), "[error]")
}
