package e2e

import (
	"net"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAClientsOwnArgumentIsDroppedAndAMisspeltOneIsNot(t *testing.T) {
	t.Parallel()
	c := connect(t)
	c.ok("list_pages", args{"wait_for_previous": true})
	assert.Contains(t, c.fails("list_pages", args{"scop": "user"}), "scop is not an argument")
}

func TestASocketThatCannotBeUsedIsNotTakenForNoDaemon(t *testing.T) {
	t.Parallel()
	m := newMuxWithoutBrowser(t)
	path := filepath.Join(m.Home, "datagrams")
	wrongKind, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path, Net: "unixgram"})
	require.NoError(t, err)
	defer wrongKind.Close()
	assert.Contains(t, m.run(t, "tabs", "--socket", path).stderr, "the daemon's socket cannot be used")
}

func TestSetupFollowsGeminisHome(t *testing.T) {
	t.Parallel()
	elsewhere := t.TempDir()
	newMuxWithoutBrowser(t, "GEMINI_CLI_HOME="+elsewhere).succeeds(t, "setup", "gemini", "--write")
	assert.Contains(t, readFile(t, filepath.Join(elsewhere, ".gemini", "settings.json")), "cdmcp-mux")
}
