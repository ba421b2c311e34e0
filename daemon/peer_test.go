//go:build linux || darwin

package daemon

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCheckPeerRefusesOtherUsers(t *testing.T) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: filepath.Join(t.TempDir(), "s"), Net: "unix"})
	require.NoError(t, err)
	defer listener.Close()
	client, err := net.Dial("unix", listener.Addr().String())
	require.NoError(t, err)
	defer client.Close()
	conn, err := listener.AcceptUnix()
	require.NoError(t, err)
	defer conn.Close()

	assert.NoError(t, checkPeer(conn, os.Geteuid()))
	assert.ErrorContains(t, checkPeer(conn, os.Geteuid()+1), "the peer is user")
}
