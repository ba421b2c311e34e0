package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSessionFlagsLeaveTheNeighbourAlone(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { html("<h1>Proxied "+r.Host+"</h1>")(w, r) }))
	t.Cleanup(proxy.Close)
	selfSigned := serveSelfSigned(t, html("<h1>Secure</h1>"))

	flagged := connect(t, "--viewport", "700x500", "--proxyServer="+proxy.URL, "--accept-insecure-certs", "--screenshotFormat=jpeg", "--screenshot-max-width=350")
	plain := connect(t)

	flagged.open("http://shop.test/")
	assert.Contains(t, flagged.snapshot(), "Proxied shop.test")
	assert.Contains(t, plain.fails("new_page", args{"url": "http://shop.test/"}), "ERR_NAME_NOT_RESOLVED")

	flagged.open(selfSigned.URL)
	assert.Contains(t, flagged.snapshot(), "Secure")
	assert.Contains(t, plain.fails("new_page", args{"url": selfSigned.URL}), "ERR_CERT_")

	assert.Equal(t, "[700,500]", flagged.eval("[innerWidth, innerHeight]"))
	assert.Equal(t, "1280", plain.eval("innerWidth"))
	shot := flagged.call("take_screenshot", nil)
	assert.Equal(t, 350, picture(t, shot).Bounds().Dx())
	assert.Equal(t, "image/jpeg", shot.Images[0].MIMEType)
}

func TestFlagsChooseTheTools(t *testing.T) {
	t.Parallel()
	m := newMuxWithoutBrowser(t)
	names := func(flags ...string) []string { return slices.Sorted(maps.Keys(m.connect(t, flags...).tools())) }
	assert.Equal(t, []string{"evaluate", "navigate", "screenshot"}, names("--slim"))
	assert.Equal(t, []string{"navigate", "screenshot"}, names("--slim", "--javascriptEvaluation=false"))
	byDefault := names("--no-usage-statistics", "--isolated")
	for flag, tool := range map[string]string{"--no-category-network": "list_network_requests", "--categoryEmulation=false": "emulate", "--no-javascript-evaluation": "evaluate_script"} {
		assert.Contains(t, byDefault, tool)
		assert.NotContains(t, names(flag), tool)
	}
	for flag, tool := range map[string]string{"--experimentalVision": "click_at", "--category-network-mocks": "mock_network", "--categoryWebauthn": "configure_webauthn"} {
		assert.NotContains(t, byDefault, tool)
		assert.Contains(t, names(flag), tool)
	}
}

func TestRestrictionsAreEnforced(t *testing.T) {
	t.Parallel()
	config := writeFile(t, t.TempDir(), "config.json", "\ufeff{\r\n\r\n  \"javascriptEvaluation\": false,\r\n  \"file-navigations\": false\r\n}\r\n")
	c := connect(t, "--config", config)
	for url, flag := range map[string]string{
		"javascript:alert(1)": "--no-javascript-evaluation", "data:text/html,<script></script>": "--no-javascript-evaluation",
		"file://" + writeFile(t, c.dir, "a.html", ""): "--no-file-navigations",
	} {
		assert.Contains(t, c.fails("navigate_page", args{"url": url}), flag)
	}
	assert.Contains(t, c.fails("navigate_page", args{"type": "reload", "initScript": "1"}), "initScript cannot be used")
	_, err := c.Call(t.Context(), "evaluate_script", args{"function": "() => 1"})
	assert.ErrorContains(t, err, "not found")
}

func TestBadFlagsAreUsageErrors(t *testing.T) {
	t.Parallel()
	m := newMuxWithoutBrowser(t)
	for flag, says := range map[string]string{
		"--viewport=wide": "--viewport must be a width and a height", "--flyTo=moon": "unknown flag: --flyTo",
		"--watchConfig": "--watchConfig is not supported", "--config=/nowhere.json": "cannot be read", "stats": "unknown command",
	} {
		refused := m.run(t, flag)
		assert.Equal(t, 2, refused.code, flag)
		assert.Contains(t, refused.stderr, says)
	}
}
