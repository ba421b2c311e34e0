package e2e

import (
	"net/http"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const tookOver = "the user took over"

func TestEjectStopsOneSessionUntilItIsResumed(t *testing.T) {
	t.Parallel()
	slow := newGate("")
	site := serve(t, routes{"/": `<title>Draft</title>`, "/slow": slow})
	c, neighbour := connect(t), onPage(t, "<p>Next door")
	c.open(site.URL)
	id, endpoint := c.session().ID, c.cdpURL()
	raw := dialCDP(t, endpoint)
	running := c.later(bounded(t), "evaluate_script", args{"function": "() => fetch('/slow')"})
	receive(t, slow.reached)
	queued := c.later(bounded(t), "evaluate_script", args{"function": "() => document.title = 'Too late'"})

	assert.Contains(t, shared(t).succeeds(t, "eject", id), "taken over "+id)
	assert.Contains(t, receive(t, running).Text, tookOver)
	assert.Contains(t, receive(t, queued).Text, tookOver)
	raw.awaitEnd()
	_, answer, err := websocket.Dial(bounded(t), endpoint, nil) //nolint:bodyclose // the library closes it
	require.Error(t, err)
	assert.Equal(t, http.StatusForbidden, answer.StatusCode)
	for name := range c.tools() {
		assert.Contains(t, c.fails(name, nil), tookOver, name)
	}
	assert.Contains(t, neighbour.snapshot(), "Next door")
	assert.Contains(t, shared(t).succeeds(t, "status"), id+" is ejected")

	assert.Contains(t, shared(t).succeeds(t, "resume", id), "goes on")
	assert.Equal(t, `"Draft"`, c.eval("document.title"))
	dialCDP(t, endpoint).firstPage()
}

func TestEjectedTabsOutliveTheirClient(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), serve(t, routes{"/": `<title>Half done</title>`})
	assert.Contains(t, m.succeeds(t, "eject", "--all"), "no sessions")
	c := m.connect(t)
	c.open(site.URL)
	m.succeeds(t, "open", site.URL, "--session", "shell")
	assert.Equal(t, 2, m.run(t, "eject").code)
	m.succeeds(t, "eject", "--all")

	for _, command := range []string{"snap", "end"} {
		assert.Contains(t, m.run(t, command, "--session", "shell").stderr, tookOver)
	}
	require.NoError(t, c.Close())
	eventually(t, "the client has left", func() bool { return c.session().Left })
	assert.Equal(t, "Half done", c.session().Pages[0].Title)

	m.succeeds(t, "resume", "--all")
	eventually(t, "only the shell's session is left", func() bool { return len(m.status(t).Sessions) == 1 })
	assert.Contains(t, m.succeeds(t, "tabs", "--session", "shell"), "Half done")
}
