package e2e

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// detailsOf shows the last request whose line matches.
func (c *client) detailsOf(pattern string, more args) string {
	c.t.Helper()
	arguments := args{"reqid": find(c.t, `reqid=(\d+) .*$`, c.ok("list_network_requests", args{"pattern": pattern}))}
	for name, value := range more {
		arguments[name] = value
	}
	return c.ok("get_network_request", arguments)
}

func TestNetworkList(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{"/": "<h1>App</h1>", "/hop": redirectTo("/status/404"), "/status/{code}": answerWithStatus, "/socket": acceptWebSocket, "/never": newGate("")})
	c := connect(t)
	c.open(site.URL)
	c.ok("evaluate_script", args{"waitForStableDom": false, "function": `async () => {
		await fetch('/hop');
		await fetch('http://nowhere.invalid/', {method: 'POST'}).catch(() => {});
		await new Promise(resolve => new WebSocket('/socket').onopen = resolve);
		fetch('/never');
		await fetch('/status/200?' + 'x'.repeat(300));
	}`})
	listed := func(arguments args) (lines []string) {
		for _, line := range linesFrom("reqid=", c.ok("list_network_requests", arguments)) {
			if !strings.Contains(line, "favicon") {
				lines = append(lines, strings.SplitN(strings.ReplaceAll(line, site.URL[len("http"):], ""), " ", 2)[1])
			}
		}
		return lines
	}
	all := listed(nil)
	assert.Equal(t, []string{
		"GET http/ [200]", "GET http/hop [302]", "GET http/status/404 [404]", "POST http://nowhere.invalid/ [net::ERR_NAME_NOT_RESOLVED]",
		"GET ws/socket [101]", "GET http/never [pending]",
	}, all[:len(all)-1])
	assert.Contains(t, all[len(all)-1], "xxx... <truncated> [200]")
	assert.Equal(t, []string{"GET http/ [200]", "GET ws/socket [101]"}, listed(args{"resourceTypes": []string{"document", "websocket"}}))
	assert.Equal(t, []string{"GET http/status/404 [404]"}, listed(args{"pattern": `\[4\d\d\]`}))
	assert.Equal(t, []string{"GET http/hop [302]"}, listed(args{"pattern": `hop$`}))
	assert.Equal(t, all[3:4], listed(args{"resourceTypes": []string{"fetch"}, "pageSize": 1, "pageIdx": 2}))
	assert.Contains(t, c.ok("list_network_requests", args{"pattern": "absent"}), "No requests found.")
	assert.Regexp(t, `### Redirect chain\nreqid=\d+ GET \S+/hop \[302\]`, c.detailsOf("status/404", nil))
	assert.Contains(t, c.detailsOf("nowhere", nil), "### Request failed with")
	assert.Contains(t, c.detailsOf("socket", nil), "- upgrade:websocket")

	c.visit("succeeded", site.URL+"/status/200")
	assert.Equal(t, []string{"GET http/status/200 [200]"}, listed(nil))
	assert.Len(t, listed(args{"includePreservedRequests": true}), len(all)+1)
	assert.Contains(t, c.fails("get_network_request", args{"reqid": 99}), "no request with reqid 99")
}

func TestNetworkBodies(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 30_000)
	c := connect(t)
	c.open(serve(t, routes{
		"/": "<h1>App</h1>", "/json": contentOfType("application/json", `{"ok":true}`), "/binary": contentOfType("application/octet-stream", "\x00\xff\x01"),
		"/long": contentOfType("text/plain; charset=utf-8", long), "/empty": contentOfType("text/plain", ""), "/unread": contentOfType("text/plain", "nobody reads this"),
	}).URL)
	c.eval(`await Promise.all([['/json', '{"n":1}'], ['/binary', new Uint8Array([0, 255])], ['/long', 'ü'.repeat(5000)], ['/empty']]
		.map(([url, body]) => fetch(url, {method: 'POST', body, headers: {'X-Mine': 'yes'}}).then(r => r.arrayBuffer()))), await fetch('/unread'), await (await fetch('/unread?blob')).blob(), 0`)
	assert.Regexp(t, `(?s)^## Request \S+/json\nStatus: 200\n### Request Headers\n.*- x-mine:yes\n### Request Body\n\{"n":1\}\n`+
		`### Response Headers\n.*- content-type:application/json\n.*### Response Body\n\{"ok":true\}$`, c.detailsOf("/json", nil))
	assert.Equal(t, 2, strings.Count(c.detailsOf("/binary", nil), "<binary data>"))
	assert.Contains(t, c.detailsOf("/empty", nil), "<empty response>")
	assert.Contains(t, c.detailsOf("/long", nil), "é... <truncated>")
	for _, unseen := range []string{"/unread$", "blob"} {
		assert.Regexp(t, "### Response Body\n(<not |  nobody reads this)", c.detailsOf(unseen, nil))
	}

	for name, want := range map[string][2]string{"binary": {"\x00\xff", "\x00\xff\x01"}, "long": {strings.Repeat("ü", 5000), long}} {
		path := filepath.Join(c.dir, name)
		assert.Contains(t, c.detailsOf("/"+name, args{"requestFilePath": name, "responseFilePath": name}), "Saved to "+path+".network-response.")
		assert.Equal(t, want, [2]string{readFile(t, path+".network-request"), readFile(t, path+".network-response")})
	}
}

func TestCredentialsAreMaskedUnlessTheUserOptsOut(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/": `<script src="/app.js?access_token=DUMMY-script"></script>`,
		"/app.js": contentOfType("text/javascript", `document.cookie = 'id=DUMMY-cookie'; console.log('started');
			send = () => Promise.allSettled([
				fetch('/api/json?page=2&api_key=DUMMY-url', {method: 'POST', headers: {Authorization: 'Bearer DUMMY-header', 'X-Api-Key': 'DUMMY-key'},
					body: JSON.stringify({user: 'ann', password: 'DUMMY-\"json'})}).then(r => r.text()),
				fetch('/api/form', {method: 'POST', body: new URLSearchParams({password: 'DUMMY-first', user: 'ann', client_secret: 'DUMMY-form'})}),
				fetch('/api/parts', {method: 'POST', body: (data => (data.set('token', 'DUMMY-part'), data))(new FormData())}),
				fetch('http://localhost:' + location.port + '/api/foreign?token=DUMMY-refused'),
			]).then(() => 0)`),
		"/api/": func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "DUMMY-set"})
			contentOfType("application/json", `{"name": "ann", "refreshToken": "DUMMY-answer"}`)(w, r)
		},
	})
	everything := func(flags ...string) string {
		c := connect(t, flags...)
		c.open(site.URL)
		c.eval("send()")
		shown := c.ok("list_network_requests", nil) + c.ok("list_console_messages", args{"includeStackTraces": true})
		for _, path := range []string{"json", "form", "parts", "foreign"} {
			shown += c.detailsOf("/api/"+path, nil)
		}
		shown += c.ok("get_console_message", args{"msgid": find(t, `msgid=(\d+) .*CORS`, shown)})
		return shown + c.ok("list_network_requests", args{"pattern": "DUMMY"}) + c.ok("list_console_messages", args{"pattern": "DUMMY"})
	}
	masked, open := everything(), everything("--no-redactNetworkHeaders")
	assert.NotContains(t, masked, "DUMMY")
	for _, kept := range []string{"page=2", `"user":"ann"`, "user=ann", "- authorization:<redacted>", "No requests found.", "<no console messages found>"} {
		assert.Contains(t, masked, kept)
	}
	for _, place := range []string{"script", "cookie", "url", "header", "key", "first", "form", "part", "refused", "set", "answer"} {
		assert.Contains(t, open, "DUMMY-"+place)
	}
}
