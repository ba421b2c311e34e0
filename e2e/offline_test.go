package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// serveOfflineApp serves a page whose service worker passes requests on, and answers by itself when that fails.
func serveOfflineApp(t *testing.T) site {
	return serve(t, routes{
		"/data": saying("live"), "/app/": "<h1>Live</h1>",
		"/app/worker.js": contentOfType("text/javascript", `onactivate = e => e.waitUntil(clients.claim());
			onfetch = e => e.respondWith(fetch(e.request, {cache: 'no-store'}).catch(() => new Response('fallback')))`),
	})
}

const (
	installWorker = `void await new Promise(resolve => {
		navigator.serviceWorker.oncontrollerchange = resolve;
		navigator.serviceWorker.controller ? resolve() : navigator.serviceWorker.register('worker.js');
	})`
	fetchData = `await fetch('/data', {cache: 'no-store'}).then(r => r.text(), () => 'failed')`
)

func TestOfflineHoldsBehindAServiceWorker(t *testing.T) {
	t.Parallel()
	app := serveOfflineApp(t).URL + "/app/"
	c, neighbour := connect(t), connect(t)
	for _, each := range []*client{c, neighbour} {
		each.open(app)
		each.eval(installWorker)
	}
	for range 2 {
		c.ok("emulate", args{"networkConditions": "Offline"})
		c.holds(fetchData, "fallback")
		neighbour.holds(fetchData, "live")
		c.ok("emulate", args{"networkConditions": "Fast 4G"})
		c.holds(fetchData, "live")
		c.ok("emulate", args{"networkConditions": "Offline"})
		c.ok("emulate", nil)
		c.holds(fetchData, "live")
	}

	// This page meets the worker only after it has gone offline.
	late := c.open("about:blank")
	c.ok("emulate", args{"networkConditions": "Offline"})
	c.visit("succeeded", app)
	c.holds("document.body.innerText", "fallback")
	c.ok("close_page", args{"pageId": late})
	c.ok("select_page", args{"pageId": 1})
	eventually(t, "the emulation has ended with its page", func() bool { return c.eval(fetchData) == `"live"` })
}

func TestOfflineHoldsForAServiceWorkerThatStartsLater(t *testing.T) {
	t.Parallel()
	app := serveOfflineApp(t).URL + "/app/"
	c, neighbour := connect(t), connect(t)
	c.open(app)
	c.ok("emulate", args{"networkConditions": "Fast 4G"})
	c.eval(installWorker)
	c.ok("emulate", args{"networkConditions": "Offline"})
	c.holds(fetchData, "fallback")
	neighbour.open(app)
	neighbour.eval(installWorker)
	neighbour.holds(fetchData, "live")
}

func TestOfflineInTheProfileLeavesItsServiceWorkerAlone(t *testing.T) {
	t.Parallel()
	app, m := serveOfflineApp(t).URL+"/app/", newMux(t)
	c, neighbour := m.connect(t, "--storage=shared"), m.connect(t, "--storage=shared")
	for _, each := range []*client{c, neighbour} {
		each.open(app)
		each.eval(installWorker)
	}
	assert.Contains(t, c.ok("emulate", args{"networkConditions": "Offline"}), "does not use service workers")
	c.holds(fetchData, "failed")
	neighbour.holds(fetchData, "live")
	c.ok("emulate", nil)
	c.holds(fetchData, "live")
}
