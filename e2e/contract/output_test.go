package contract

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/testkit/agent"
)

// recorder runs commands against a real daemon, and records exit codes and the fields of what is printed, sent and stored.
type recorder struct {
	home
	facts
}

// command runs the binary with --json. The subject names the case, since the arguments may hold a port.
func (r recorder) command(subject string, args ...string) string {
	ran := r.run(append(args, "--json")...)
	r.add("command "+subject, "exits", strconv.Itoa(ran.code))
	r.addFields("command "+subject, ran.stdout)
	return ran.stdout
}

func (r recorder) commands(lines ...string) {
	for _, line := range lines {
		r.command(line, strings.Fields(line)...)
	}
}

// files takes paths below the home folder.
func (r recorder) files(names ...string) {
	for _, name := range names {
		content, _ := os.ReadFile(filepath.Join(r.Home, name)) // a missing file has no fields, which shows as a loss
		r.addFields("file ~/"+name, string(content))
	}
}

// socket sends lines as a released client does, and reads one answer for each of them and one more for an order.
func (r recorder) socket(subject string, lines ...string) {
	conn, err := net.Dial("unix", filepath.Join(r.State(), "mux.sock"))
	require.NoError(r.t, err)
	defer conn.Close()
	require.NoError(r.t, conn.SetDeadline(time.Now().Add(patience)))
	_, err = fmt.Fprintln(conn, strings.Join(lines, "\n"))
	require.NoError(r.t, err)
	answers := bufio.NewReader(conn)
	for i := range len(lines) + strings.Count(lines[0], `"request":"order"`) {
		answer, _ := answers.ReadString('\n') // a missing answer has no fields
		r.addFields("socket "+subject, answer)
		var welcome struct{ Error string }
		if i == 0 && json.Unmarshal([]byte(answer), &welcome) == nil && welcome.Error == "" {
			r.add("socket "+subject, "accepted", "")
		}
	}
}

// dashboard records the routes, and the fields of the first list of sessions on the WebSocket.
func (r recorder) dashboard() {
	var printed struct{ Data struct{ URL string } }
	require.NoError(r.t, json.Unmarshal([]byte(r.command("dashboard", "dashboard", "--no-open")), &printed))
	origin, token, _ := strings.Cut(printed.Data.URL, "/#")
	require.Regexp(r.t, `^http://127\.0\.0\.1:\d+$`, origin)
	for _, path := range []string{"/", "/live"} {
		request, err := http.NewRequestWithContext(r.bounded(), http.MethodGet, origin+path, nil)
		require.NoError(r.t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(r.t, err)
		require.NoError(r.t, response.Body.Close())
		r.add("dashboard GET "+path+" without the token", "answers", strconv.Itoa(response.StatusCode))
	}
	live, _, err := websocket.Dial(r.bounded(), origin+"/live", &websocket.DialOptions{Subprotocols: []string{token}}) //nolint:bodyclose // the library closes it
	require.NoError(r.t, err)
	defer func() { _ = live.CloseNow() }()
	live.SetReadLimit(-1)
	_, first, err := live.Read(r.bounded())
	require.NoError(r.t, err)
	r.addFields("dashboard WebSocket /live", string(first))
}

// awaitStatus waits until the output of status --json matches.
func (r recorder) awaitStatus(pattern string) {
	r.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for began := time.Now(); !wanted.MatchString(r.run("status", "--json").stdout); time.Sleep(20 * time.Millisecond) {
		require.Less(r.t, time.Since(began), patience, "the status never had %s", pattern)
	}
}

// readDaemon has the cases that need no browser.
func readDaemon(t *testing.T, b build, _ facts) facts {
	r := recorder{b.newHome(t), facts{}}
	r.Env = append(r.Env, "CDMCP_MUX_SESSION=sample")
	r.write("state/cdmcp-mux/scenarios/sample.batch", "fill @e1 $NAME\n")
	require.NoError(t, os.Symlink("missing", filepath.Join(r.State(), "scenarios", "unreadable.batch")))
	r.write("state/cdmcp-mux/ended/sample.json", `{"version":1,"why":"its daemon died"}`)
	r.write("tmp/sample.batch", "tabs\n")

	r.command("status without a daemon", "status")
	r.command("stop without a daemon", "stop")
	r.command("doctor without a browser", "doctor")
	r.commands("version", "guide", "call", "unknown-command", "tabs --unknown-flag", "tabs --viewport=wide", "click", "scenario list",
		"scenario show sample", "scenario show missing", "scenario run sample", "extension status", "extension install --userDataDir=~/chrome", "extension path",
		"setup cursor --slim --write", "setup vscode", "sites allow a.example", "sites deny b.example", "sites list", "sites forget a.example")
	r.command("daemon beside another", "daemon")
	r.command("tabs without a browser", "tabs", "--storage=blank")
	r.command("batch without a browser", "batch", "sample.batch")
	r.commands("call unknown_tool", "cdp-url", "eject sample", "resume sample", "eject s99", "status", "history", "tail")
	r.dashboard()
	r.files("state/cdmcp-mux/sites.json", "state/cdmcp-mux/ended/sample.json", "state/cdmcp-mux/journal.jsonl", "state/cdmcp-mux/extension/home.json", ".cursor/mcp.json")
	manifests, err := filepath.Glob(filepath.Join(r.Home, "chrome", "NativeMessagingHosts", "*"))
	require.NoError(t, err)
	for _, manifest := range manifests {
		r.files(strings.TrimPrefix(manifest, r.Home+"/"))
	}

	r.socket("status", `{"wire":1,"request":"status"}`)
	r.socket("unknown version", `{"wire":0,"version":"0.0.0-0","request":"mcp"}`)
	r.socket("order", `{"wire":1,"request":"order","order":{"action":"sites-list"}}`)
	r.socket("shell", `{"wire":1,"request":"shell","options":{"name":"socket"}}`, `{"tool":"unknown_tool","arguments":{}}`)
	r.socket("mcp", `{"wire":1,"request":"mcp","restarts":1}`, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	r.socket("bridge", `{"wire":1,"request":"bridge","extension":{"bridge":1,"id":"a","name":"a","run":"a","browser":"a","build":"a","host":"a"}}`)
	r.waitingForABrowser()
	r.commands("end", "scenario delete sample", "extension uninstall", "restart", "stop")
	return r.facts
}

// waitingForABrowser records a progress message, and the status of a browser that the daemon has not launched.
func (r recorder) waitingForABrowser() {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	defer silent.Close()
	r.socket("shell that waits", `{"wire":1,"request":"shell","options":{"name":"waiting","storage":"shared","switches":{"categoryNavigation":true},`+
		`"launch":{"wsEndpoint":"ws://`+silent.Addr().String()+`"}}}`, `{"tool":"list_pages","arguments":{}}`)
	r.command("status while connecting", "status")
}

var pages = map[string]string{
	"/": `<title>Shop</title><input aria-label="Name"><input aria-label="Age" type="number"><button>Idle</button><a href="/" target="_blank">More</a>
		<script>document.cookie = 'id=1; SameSite=Lax'; localStorage.token = 1</script>`,
	"/login": `<h1>Sign in</h1><form><input aria-label="User"><input type="password" aria-label="Password"><button>Sign in</button></form>`,
}

// readBrowser has the cases that only a page can bring about.
func readBrowser(t *testing.T, b build, _ facts) facts {
	r := recorder{b.newHomeWithBrowser(t), facts{}}
	r.Env = append(r.Env, "CDMCP_MUX_SESSION=sample")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		if request.URL.Path == "/busy" {
			w.WriteHeader(http.StatusTooManyRequests)
		}
		_, _ = io.WriteString(w, "<!doctype html><body>"+pages[request.URL.Path])
	}))
	t.Cleanup(site.Close)
	action := func(subject string, args ...string) {
		var result struct{ Verdict string }
		require.NoError(t, json.Unmarshal([]byte(r.command(subject, args...)), &result))
		r.add("command "+subject, "verdict", result.Verdict)
	}
	action("open at a sign-in form", "open", site.URL+"/login")
	action("nav to status 429", "nav", site.URL+"/busy")
	action("nav to status 429 --expect blocked", "nav", site.URL+"/busy", "--expect", "blocked")
	action("nav", "nav", site.URL)
	action("click without an effect", "click", `button "Idle"`)
	action("click that opens a tab", "click", `link "More"`)
	r.command("click on nothing", "click", `button "Gone"`)
	r.command("call fill_form that fails halfway", "call", "fill_form", `{"elements": [{"uid": "textbox \"Name\"", "value": "Ada"}, {"uid": "spinbutton \"Age\"", "value": "old"}]}`)
	r.write("tmp/partitioned.json", `{"cookies": [{"name": "a", "value": "1", "domain": "a.example", "path": "/", "expires": -1, "secure": true,
		"sameSite": "None", "partitionKey": "https://b.example", "_crHasCrossSiteAncestor": true}]}`)
	r.commands("snap 2", "shot", "login --from sample", "login --import partitioned.json", "login --list", "login --export logins.json", "logout a.example")

	helped, err := r.connect("--session=helped")
	require.NoError(t, err)
	_, err = helped.Do(r.bounded(), "new_page", agent.Args{"url": site.URL})
	require.NoError(t, err)
	go func() { _, _ = helped.Call(t.Context(), "wait_for_human", agent.Args{"reason": "Sign in"}) }()
	r.awaitStatus(`"handOffs":\[\{`)
	asking, err := r.connect("--session=asking", "--sites=ask")
	require.NoError(t, err)
	go func() { _, _ = asking.Call(t.Context(), "new_page", agent.Args{"url": site.URL}) }()
	r.awaitStatus(`"questions":\[\{`)

	r.commands("status", "history")
	r.dashboard()
	r.commands("login --import partitioned.json", "stop")
	r.files("tmp/logins.json", "state/cdmcp-mux/profiles/default/cdmcp-mux-logins.json", "state/cdmcp-mux/journal.jsonl")
	return r.facts
}
