package e2e

import (
	"bytes"
	"image"
	"image/png"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOwnBrowserTakesExtensions(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	flags := []string{"--profile=own", "--categoryExtensions"}
	c, fork := m.connect(t, append(flags, "--storage=shared")...), m.connect(t, flags...)
	site := serve(t, routes{"/": `<title>Plain</title>`})
	writeFile(t, c.dir, "ext/manifest.json", `{"manifest_version": 3, "name": "Marker", "version": "1.2", "action": {}, "permissions": ["activeTab", "scripting"],
		"background": {"service_worker": "worker.js"}, "content_scripts": [{"matches": ["http://127.0.0.1/*"], "js": ["mark.js"]}]}`)
	writeFile(t, c.dir, "ext/worker.js", `chrome.action.onClicked.addListener(tab =>
		chrome.scripting.executeScript({target: {tabId: tab.id}, func: () => { document.title = 'Pressed' }}))`)
	writeFile(t, c.dir, "ext/mark.js", `document.title = 'Marked'`)
	becomes := func(c *client, title string) {
		eventually(t, "the page is "+title, func() bool {
			c.ok("navigate_page", args{"url": site.URL})
			return c.eval("document.title") == `"`+title+`"`
		})
	}

	assert.Contains(t, c.fails("install_extension", args{"path": filepath.Join(m.Home, "elsewhere")}), "Access denied")
	id := find(t, `Id: (\w+)`, c.ok("install_extension", args{"path": "ext"}))
	assert.Contains(t, c.ok("list_extensions", nil), `id=`+id+` "Marker" v1.2 Enabled`)
	becomes(c, "Marked")
	becomes(fork, "Marked")
	eventually(t, "the action has run", func() bool {
		c.ok("trigger_extension_action", args{"id": id})
		return c.eval("document.title") == `"Pressed"`
	})
	writeFile(t, c.dir, "ext/mark.js", `document.title = 'Changed'`)
	c.ok("reload_extension", args{"id": id})
	becomes(c, "Changed")
	c.ok("uninstall_extension", args{"id": id})
	becomes(c, "Plain")
	assert.Contains(t, c.fails("reload_extension", args{"id": id}), "there is no extension")
}

func TestOwnBrowserTakesWebApps(t *testing.T) {
	t.Parallel()
	c := newMux(t).connect(t, "--profile=own", "--storage=shared", "--categoryPwa")
	var icon bytes.Buffer
	assert.NoError(t, png.Encode(&icon, image.NewGray(image.Rect(0, 0, 192, 192))))
	site := serve(t, routes{
		"/":              `<title>App</title><link rel="manifest" href="/manifest.json">`,
		"/manifest.json": saying(`{"id": "/", "name": "App", "start_url": "/", "display": "standalone", "icons": [{"src": "/icon.png", "sizes": "192x192"}]}`),
		"/icon.png":      saying(icon.String()),
	})
	app := args{"manifestId": site.URL + "/"}
	c.ok("install_pwa", args{"manifestId": site.URL + "/", "installUrlOrBundleUrl": site.URL, "displayMode": "standalone"})
	assert.Contains(t, c.ok("get_os_app_state", app), "Badge count: 0")
	c.ok("launch_pwa", app)
	eventually(t, "the app runs in a window of its own", func() bool {
		return c.eval(`document.title + ' ' + matchMedia('(display-mode: standalone)').matches`) == `"App true"`
	})
	c.ok("uninstall_pwa", app)
	c.fails("get_os_app_state", app)
}
