package e2e

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnATerminalTheShimPrintsHelp(t *testing.T) {
	t.Parallel()
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	require.NoError(t, err)
	defer terminal.Close()
	m := newMuxWithoutBrowser(t)
	shim := m.Command(bounded(t))
	shim.Stdin = terminal
	assert.Contains(t, finish(t, shim).stdout, `{"mcpServers": {"chrome": {"command": "cdmcp-mux"}}}`)
	assert.NoDirExists(t, m.State())
}
