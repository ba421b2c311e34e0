package e2e

import (
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const withMocks = "--categoryNetworkMocks"

// fetched is the status and text that the page gets for a URL, or "failed".
func (c *client) fetched(url string, options ...string) string {
	c.t.Helper()
	return strings.Trim(c.eval(fmt.Sprintf(`fetch(%q, {%s}).then(async r => r.status + ' ' + await r.text(), () => 'failed')`, url, strings.Join(options, ","))), `"`)
}

func TestMockAnswersFromAFileAsItIsNow(t *testing.T) {
	t.Parallel()
	c, site := connect(t, withMocks), serve(t, routes{"/": "shop", "/api/": saying("real")})
	c.open(site.URL)
	path := writeFile(t, c.dir, "cart.json", "[1]")
	c.ok("mock_network", args{"route": site.URL + "/api/cart*", "body": "cart.json"})
	assert.Equal(t, "200 [1]", c.fetched("/api/cart/7?full=1"))
	assert.Equal(t, `"application/json"`, c.eval(`(await fetch('/api/cart')).headers.get('content-type')`))
	assert.Equal(t, "200 real", c.fetched("/api/user"))

	writeFile(t, c.dir, "cart.json", "")
	c.ok("navigate_page", args{"type": "reload"})
	assert.Equal(t, "200 ", c.fetched("/api/cart", "method: 'POST'"))

	require.NoError(t, os.Remove(path))
	require.NoError(t, os.Symlink(writeFile(t, elsewhere(t), "outside", "not for pages"), path))
	assert.Equal(t, "failed", c.fetched("/api/cart"))
	assert.Contains(t, c.ok("mock_network", nil),
		site.URL+"/api/cart* -> "+path+" (application/json)\n  Since configured: 4 hits, 1 errors.\n  Last error: Access denied:")

	assert.Equal(t, "Removed 1 network mock.", c.ok("remove_network_mock", nil))
	assert.Equal(t, "200 real", c.fetched("/api/cart"))
	assert.Equal(t, "No network mocks match.", c.ok("mock_network", nil))
}

func TestMockThatIsNewestWins(t *testing.T) {
	t.Parallel()
	c := onPage(t, "shop", withMocks)
	mock := func(route, resourceType, text string) {
		arguments := args{"route": route, "body": writeFile(t, c.dir, text+".txt", text)}
		if resourceType != "" {
			arguments["resourceType"] = resourceType
		}
		c.ok("mock_network", arguments)
	}
	mock("*/api/*", "", "wide")
	mock("*://*:*/api/cart", "fetch", "narrow")
	mock("*/api/*", "image", "picture")
	assert.Equal(t, "200 narrow", c.fetched("/api/cart"))
	mock("*/api/*", "", "updated")
	assert.Equal(t, "200 updated", c.fetched("/api/cart"))
	assert.Equal(t, 2, strings.Count(c.ok("mock_network", args{"route": "*/api/*"}), " -> "))

	assert.Contains(t, c.ok("remove_network_mock", args{"route": "*"}), "Removed 0 network mocks.\nA route must be spelled")
	assert.Equal(t, "Removed 2 network mocks.", c.ok("remove_network_mock", args{"route": "*/api/*"}))
	assert.Equal(t, "200 narrow", c.fetched("/api/cart"))
}

func TestMockReachesCachedScriptsFramesAndOtherOriginsOfItsPageOnly(t *testing.T) {
	t.Parallel()
	site := serve(t, routes{
		"/":      `<script src=/app.js></script><iframe src="{{other}}/frame"></iframe>`,
		"/frame": `<body><script src=/app.js></script>`,
		"/app.js": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "max-age=3600")
			saying(`document.write('<h1>real</h1>')`)(w, r)
		},
	})
	c := connect(t, withMocks)
	unmocked, mocked := c.open(site.URL), c.open(site.URL)
	c.ok("mock_network", args{"route": "*/app.js", "body": writeFile(t, c.dir, "app.js", `document.write('<h1>mock</h1>')`)})
	assert.Contains(t, c.fetched(site.Other+"/app.js", "method: 'PUT'", "credentials: 'include'", "headers: {'X-Token': 'a'}"), "mock")
	for id, heading := range map[int]string{mocked: "mock", unmocked: "real"} {
		c.ok("navigate_page", args{"pageId": id, "url": site.URL + "/?again"})
		assert.Equal(t, 2, strings.Count(c.ok("take_snapshot", args{"pageId": id}), `heading "`+heading+`"`), heading)
	}
}

func TestMockAnswersFromUpstream(t *testing.T) {
	t.Parallel()
	echo := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.WriteHeader(http.StatusTeapot)
		zipped := gzip.NewWriter(w)
		defer zipped.Close()
		_, _ = fmt.Fprintf(zipped, "token=%s", r.Header.Get("X-Token"))
	}
	staging := serve(t, routes{"/echo": echo, "/endless": func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<20))
		}
	}})
	c, site := connect(t, withMocks), serve(t, routes{"/": "shop", "/echo": echo, "/away": redirectTo(staging.URL + "/echo")})
	c.open(site.URL)
	for upstream, want := range map[string]string{
		site.URL + "/echo": "418 token=secret", staging.URL + "/echo": "418 token=", site.URL + "/away": "418 token=", staging.URL + "/endless": "failed",
	} {
		c.ok("mock_network", args{"route": "*/api", "upstream": upstream})
		assert.Equal(t, want, c.fetched("/api", "headers: {'X-Token': 'secret'}"), upstream)
	}
	c.ok("mock_network", args{"route": "*/api", "upstream": staging.URL + "/echo"})
	assert.Equal(t, "418 ", c.fetched("/api", "method: 'HEAD'"))
	assert.Equal(t, "failed", c.fetched("/api", "method: 'POST'"))
	assert.Contains(t, c.ok("mock_network", nil), "Last error: upstream answers only GET and HEAD")
}

func TestMockUpstreamKeepsToTheURLPatterns(t *testing.T) {
	t.Parallel()
	blocked := serve(t, routes{"/": "blocked"})
	detour := httptest.NewServer(redirectTo(blocked.URL + "/"))
	t.Cleanup(detour.Close)
	c := connect(t, withMocks, "--blockedUrlPattern="+blocked.URL+"/*")
	c.open(serve(t, routes{"/": "<title>Shop</title>"}).URL)
	assert.Contains(t, c.fails("mock_network", args{"route": "*/api", "upstream": blocked.URL}), "--blockedUrlPattern")

	c.ok("mock_network", args{"route": "*/api", "upstream": detour.URL})
	assert.NotContains(t, c.eval(`fetch('/api').then(response => response.text(), String)`), "blocked")
	assert.Regexp(t, "Last error: .*--blockedUrlPattern", c.ok("mock_network", nil))
}

func TestMockUpstreamTakesTheSessionsProxyAndCertificates(t *testing.T) {
	t.Parallel()
	selfSigned := serveSelfSigned(t, saying("secure"))
	proxy := serve(t, routes{"staging.invalid/": saying("proxied")})
	for _, row := range []struct{ flag, upstream, want string }{
		{"--proxyServer=" + proxy.URL, "http://staging.invalid/", "200 proxied"},
		{"--acceptInsecureCerts", selfSigned.URL, "200 secure"},
		{"--no-acceptInsecureCerts", selfSigned.URL, "failed"},
	} {
		c := onPage(t, "shop", withMocks, row.flag)
		c.ok("mock_network", args{"route": "*/api", "upstream": row.upstream})
		assert.Equal(t, row.want, c.fetched("/api"), row.flag)
	}
}

func TestMockRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	c := onPage(t, "shop", withMocks)
	body := writeFile(t, c.dir, "body.txt", "text")
	for want, arguments := range map[string]args{
		"route must be a whole URL":   {"route": "/api", "body": body},
		"upstream cannot go with":     {"body": body, "upstream": "http://staging.invalid/"},
		"starts with http:// or":      {"upstream": "file://" + body},
		"missing.json does not exist": {"body": "missing.json"},
		"Access denied:":              {"body": filepath.Join(elsewhere(t), "outside")},
	} {
		assert.Contains(t, c.fails("mock_network", arguments), want)
	}
	assert.Equal(t, "No network mocks match.", c.ok("mock_network", nil))
}

func TestAMockFollowsLinksOnlyAsFarAsTheFileRules(t *testing.T) {
	t.Parallel()
	c := onPage(t, "<h1>App</h1>", withMocks)
	blob, link := writeFile(t, c.dir, "blob", "first"), filepath.Join(c.dir, "app.js")
	require.NoError(t, os.Symlink(blob, link))
	assert.Contains(t, c.ok("mock_network", args{"route": "*/app.js", "body": "app.js"}), "text/javascript", "the type is that of the name given")
	for target, answer := range map[string]string{writeFile(t, c.dir, "allowed", "second"): "200 second", writeFile(t, elsewhere(t), "outside", "private"): "failed"} {
		require.NoError(t, errors.Join(os.Remove(blob), os.Symlink(target, blob)))
		assert.Equal(t, answer, c.fetched("/app.js"))
	}
}
