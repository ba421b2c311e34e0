package snapshot

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/runtime"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/browser/cdp"
	"cdmcp-mux/internal/tab/isolatedworld"
	"cdmcp-mux/internal/testkit/browsertest"
)

func pythonManual(t testing.TB) string {
	browsertest.Need(t)
	folder, err := browsertest.PythonManual()
	require.NoError(t, err)
	return folder
}

func TestMain(m *testing.M) { browsertest.Main(m) }

// testPage is a loaded page with the snapshot scripts in it.
type testPage struct {
	*Document
	t testing.TB
}

// probes lets tests call the bundle's unexposed functions.
const probes = `return Object.assign(api, {ask: (id, question) => eval(question)(nodeOf(id))});`

var testBundle = strings.Replace(isolatedworld.Bundle(Scripts), "return api;})()", probes+"})()", 1)

func open(t testing.TB, site http.Handler, path string) testPage {
	t.Helper()
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	session, frame := browsertest.Page(t, server.URL+path)
	w, err := isolatedworld.Open(t.Context(), session, frame, testBundle)
	require.NoError(t, err)
	return testPage{NewDocument(w, true), t}
}

func openFile(t testing.TB, folder, name string) testPage {
	t.Helper()
	require.FileExists(t, folder+"/"+name)
	return open(t, http.FileServer(http.Dir(folder)), "/"+name)
}

func openHTML(t testing.TB, body string) testPage {
	t.Helper()
	return open(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><meta charset="utf-8"><title>Test</title><body>`+body)
	}), "/")
}

func (p testPage) capture(options Options) *Node {
	p.t.Helper()
	root, err := p.Capture(p.t.Context(), options)
	require.NoError(p.t, err)
	root.Walk(func(n *Node) { n.UID = n.ID })
	return root
}

// run evaluates a script as the page, and returns its result if that is a string.
func (p testPage) run(script string) string {
	p.t.Helper()
	ran, err := cdp.Call(p.t.Context(), p.world.Session, runtime.Evaluate, runtime.EvaluateParams{Expression: script})
	require.NoError(p.t, err)
	require.Nil(p.t, ran.ExceptionDetails)
	result, _ := cdp.Decode[string](ran.Result.Value)
	return result
}

// ask applies a JavaScript function to the node of a line, within the scripts' scope.
func (p testPage) ask(n *Node, question string) string {
	p.t.Helper()
	answer, err := isolatedworld.Call[string](p.t.Context(), p.world, "ask", n.ID, question)
	require.NoError(p.t, err)
	return answer
}

var uidPrefix = regexp.MustCompile(`(?m)^( *)uid=e\d+ `)

// outline prints the lines below the root without their uids.
func outline(root *Node) string {
	var lines []string
	for _, child := range root.Children {
		lines = append(lines, Render(child, UIDFirst)...)
	}
	return uidPrefix.ReplaceAllString(strings.Join(lines, "\n"), "$1")
}

// assertOutline ignores the tabs that indent want in a test's source.
func assertOutline(t testing.TB, root *Node, want string) {
	t.Helper()
	assert.Equal(t, strings.TrimSpace(strings.ReplaceAll(want, "\t", "")), outline(root))
}

func named(t testing.TB, root *Node, name string) (found *Node) {
	t.Helper()
	root.Walk(func(n *Node) {
		if n.Name == name && found == nil {
			found = n
		}
	})
	require.NotNil(t, found, "no %q in:\n%s", name, outline(root))
	return found
}

func BenchmarkCapture(b *testing.B) {
	for _, name := range []string{"about.html", "tutorial/controlflow.html", "library/stdtypes.html"} {
		b.Run(name, func(b *testing.B) {
			page := openFile(b, pythonManual(b), name)
			for b.Loop() {
				page.capture(Options{})
			}
		})
	}
}
