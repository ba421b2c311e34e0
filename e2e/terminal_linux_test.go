package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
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

func TestASecretIsReadFromATerminalWithoutEcho(t *testing.T) {
	t.Parallel()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	defer screen.Close()
	require.NoError(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)

	m := newMuxWithoutBrowser(t)
	setting := m.Command(bounded(t), "secret", "set", "shop", "--site=shop.example")
	setting.Stdin, setting.Stdout, setting.Stderr = terminal, terminal, terminal
	require.NoError(t, setting.Start())
	require.NoError(t, terminal.Close())
	eventually(t, "the echo is off", func() bool {
		modes, err := unix.IoctlGetTermios(int(screen.Fd()), unix.TCGETS)
		return err == nil && modes.Lflag&unix.ECHO == 0
	})
	_, err = screen.WriteString("hunter2\r")
	require.NoError(t, err)
	shown, _ := io.ReadAll(screen) // ends with an error once the command has closed the terminal
	require.NoError(t, setting.Wait())
	assert.Regexp(t, `^Value of shop \(not shown\): \s+Stored the secret shop`, string(shown))
	assert.Contains(t, readFile(t, filepath.Join(m.State(), "secrets.json")), `"hunter2"`)
}
