package e2e

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEjectEndsATraceAndDeepToolsWorkAfterResume(t *testing.T) {
	t.Parallel()
	m, site := newDeepMux(t), serve(t, routes{"/": `<h1>Largest paint</h1>`})
	c, neighbour := m.connect(t), m.connect(t)
	untilStopped := args{"autoStop": false, "reload": false}
	c.open(site.URL)
	neighbour.open(site.URL)
	c.ok("performance_start_trace", untilStopped)

	m.succeeds(t, "eject", c.session().ID)
	eventually(t, "the other session can trace", func() bool { return !neighbour.call("performance_start_trace", untilStopped).IsError })
	neighbour.ok("performance_stop_trace", nil)

	m.succeeds(t, "resume", "--all")
	assert.Contains(t, c.ok("list_pages", nil), "the trace of page 1 is lost: the user took over")
	assert.Contains(t, c.fails("performance_stop_trace", nil), "no trace is being recorded")
	c.ok("performance_start_trace", untilStopped)
	assert.Contains(t, c.ok("performance_stop_trace", nil), "has been stopped")
}

func TestEjectEndsAnAuditAndLeavesThePageAsItWas(t *testing.T) {
	t.Parallel()
	var loads atomic.Int32
	slow := newGate("")
	m, site := newDeepMux(t), serve(t, routes{"/{$}": func(w http.ResponseWriter, r *http.Request) {
		if loads.Add(1) == 2 { // Lighthouse's, with its emulation in place
			html(`<img src="/slow">`)(w, r)
		} else {
			html(`<title>Shop</title><p>Hello`)(w, r)
		}
	}, "/slow": slow})
	c := m.connect(t)
	c.open(site.URL)
	c.ok("emulate", args{"viewport": "500x400", "userAgent": "Ours"})
	auditing := c.later(bounded(t), "lighthouse_audit", args{"device": "mobile"})
	receive(t, slow.reached)

	m.succeeds(t, "eject", "--all")
	assert.Contains(t, receive(t, auditing).Text, tookOver)
	m.succeeds(t, "resume", "--all")
	assert.Equal(t, `"500 Ours"`, c.eval(`[innerWidth, navigator.userAgent].join(' ')`))
	assert.Regexp(t, `Accessibility: \d+`, c.ok("lighthouse_audit", args{"mode": "snapshot"}))
}
