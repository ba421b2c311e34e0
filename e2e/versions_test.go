package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/wire"
)

const laterVersion = "99.0.0"

// buildLater builds a later version, which also has a tool that panics.
var buildLater = sync.OnceValues(func() (string, error) {
	dir := filepath.Dir(binary)
	overlay, _ := json.Marshal(args{"Replace": args{"../internal/tools/panic.go": "testdata/panic.go.txt"}})
	if err := os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600); err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-overlay", filepath.Join(dir, "overlay.json"), "-ldflags=-X cdmcp-mux/internal/wire.release="+laterVersion,
		"-o", filepath.Join(dir, "later"), "../cmd/cdmcp-mux")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return filepath.Join(dir, "later"), nil
})

// upgraded is the same home folder with a later binary.
func (m *mux) upgraded(t *testing.T) *mux {
	later, err := buildLater()
	require.NoError(t, err)
	sandbox := *m.Sandbox
	sandbox.Binary = later
	return &mux{Sandbox: &sandbox}
}

// greet sends a first line by hand.
func (m *mux) greet(t *testing.T, hello string) wire.Welcome {
	t.Helper()
	conn, err := net.Dial("unix", m.status(t).Socket)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return sayHello(t, conn, hello)
}

func sayHello(t *testing.T, conn net.Conn, hello string) wire.Welcome {
	t.Helper()
	_, err := fmt.Fprintln(conn, hello)
	require.NoError(t, err)
	welcome, err := wire.Read[wire.Welcome](bufio.NewReader(conn))
	require.NoError(t, err)
	return welcome
}

func TestANewerBinaryMeetsAnOlderDaemon(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	later := m.upgraded(t)
	old := m.connect(t)
	old.eval("window.kept = 1")
	before := m.status(t)

	joined := later.connect(t)
	joined.ok("list_pages", nil)
	for _, hello := range []string{
		`{"wire": 2, "version": "99.0.0", "request": "mcp", "options": []}`,
		`{"wire": 1, "version": "99.0.0", "request": "mcp", "options": {"aNewRestriction": true}}`,
		`{"wire": 1, "version": "99.0.0", "request": "order", "order": {"action": "a-new-command"}}`,
	} {
		assert.Contains(t, m.greet(t, hello).Error, "Run cdmcp-mux restart")
	}
	assert.Equal(t, "1", old.eval("kept"))
	assert.Equal(t, before.PID, m.status(t).PID, "a busy daemon stays")

	require.NoError(t, old.Leave())
	require.NoError(t, joined.Leave())
	eventually(t, "a client has replaced the idle daemon", func() bool {
		later.succeeds(t, "sites", "list")
		return m.status(t).Version == laterVersion
	})
	eventually(t, "the old one has gone", func() bool { return !alive(t, before.PID) && !alive(t, before.Browsers[0].PID) })
	m.succeeds(t, "sites", "list")
	assert.Equal(t, laterVersion, m.status(t).Version, "an older binary replaces nothing")
	assert.Contains(t, m.greet(t, `{"wire": 0, "version": "0.0.1", "request": "mcp"}`).Error, "Restart this client")

	staying := m.connect(t)
	assert.Contains(t, m.succeeds(t, "restart"), before.Version)
	assert.Contains(t, staying.ok("list_pages", nil), "the daemon has restarted")
}

func TestAPanicEndsOnlyItsCall(t *testing.T) {
	t.Parallel()
	m := newMux(t).upgraded(t)
	c, neighbour := m.newVictim(t), m.newVictim(t)
	inFlight := neighbour.stall()
	assert.Contains(t, c.fails("panic", nil), "internal error in cdmcp-mux: on purpose")
	assert.Contains(t, m.log(t), `"msg":"panic"`)
	c.act("succeeded", "click", args{"uid": c.uid})
	neighbour.slow.open()
	assert.False(t, receive(t, inFlight).IsError)
}

func TestSessionsAreLimited(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	c := m.connect(t)
	socket := m.status(t).Socket
	var last wire.Welcome
	for range 256 {
		require.Empty(t, last.Error)
		conn, err := net.Dial("unix", socket)
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		last = sayHello(t, conn, `{"wire": 1, "request": "mcp"}`)
	}
	assert.Contains(t, last.Error, "256 sessions, which is its limit")
	c.ok("list_pages", nil)
}
