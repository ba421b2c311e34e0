package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// descriptors returns what processes have open.
func descriptors(t *testing.T, pids ...int) (open []string) {
	t.Helper()
	var links []string
	for _, pid := range pids {
		found, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		require.NoError(t, err)
		links = append(links, found...)
	}
	require.NotEmpty(t, links)
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil {
			open = append(open, target)
		}
	}
	return open
}

// tcpListeners returns the addresses of processes as the kernel writes them.
func tcpListeners(t *testing.T, pids ...int) (addresses []string) {
	t.Helper()
	open := descriptors(t, pids...)
	for _, table := range []string{"tcp", "tcp6"} {
		rows, _ := os.ReadFile("/proc/net/" + table) // a kernel may lack IPv6
		for row := range strings.Lines(string(rows)) {
			if fields := strings.Fields(row); fields[3] == "0A" && slices.Contains(open, "socket:["+fields[9]+"]") {
				addresses = append(addresses, fields[1])
			}
		}
	}
	return addresses
}

func TestNothingListensOnTCPUnlessAsked(t *testing.T) {
	t.Parallel()
	m := newMux(t)
	v := m.newVictim(t)
	status := m.status(t)
	assert.Empty(t, tcpListeners(t, status.PID))
	assert.Empty(t, tcpListeners(t, status.Browsers[0].PID))
	v.cdpURL()
	m.succeeds(t, "dashboard", "--no-open")
	assert.Regexp(t, `^0100007F:\w+ 0100007F:\w+$`, strings.Join(tcpListeners(t, status.PID), " "))
}

func TestWhatIsStoredStaysWholeOnAFullDisk(t *testing.T) {
	t.Parallel()
	m, site := newMux(t), account(t, nil)
	c := m.connect(t)
	c.open(site.URL + "/in/one")
	m.succeeds(t, "login", "--from", c.session().ID)
	m.succeeds(t, "sites", "deny", "example.com")
	daemon := m.status(t).PID

	// A limit on file sizes fails a write halfway, as a full disk does.
	require.NoError(t, unix.Prlimit(daemon, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 10, Max: unix.RLIM_INFINITY}, nil))
	c.open(site.URL + "/in/two")
	assert.Contains(t, m.run(t, "sites", "deny", "example.org").stderr, "the rule was not stored")
	assert.Contains(t, m.run(t, "login", "--from", c.session().ID).stderr, "file too large")
	require.NoError(t, syscall.Kill(daemon, syscall.SIGKILL))

	assert.Equal(t, "deny   example.com\n", m.succeeds(t, "sites", "list"))
	assert.Contains(t, m.connect(t).whoIs(site.URL), " with token-one")
	assert.Contains(t, m.succeeds(t, "history"), "/in/one")
}

func TestWhatIsStoredStaysWholeWhenAKillLandsInAWrite(t *testing.T) {
	t.Parallel()
	m := newMuxWithoutBrowser(t)
	var confirmed []string
	for round := range 5 {
		m.succeeds(t, "sites", "list")
		status := m.status(t)
		var writers []net.Conn
		for i := range 30 {
			conn, err := net.Dial("unix", status.Socket)
			require.NoError(t, err)
			_, err = fmt.Fprintf(conn, `{"wire":1,"request":"order","order":{"action":"sites-deny","site":"r%d-%d.example"}}`+"\n", round, i)
			require.NoError(t, err)
			writers = append(writers, conn)
		}
		for i, conn := range writers {
			if said, _ := io.ReadAll(conn); strings.Contains(string(said), "may not use") {
				confirmed = append(confirmed, fmt.Sprintf("r%d-%d.example\n", round, i))
			}
			if i == 0 { // the others are still writing, one after another
				require.NoError(t, syscall.Kill(status.PID, syscall.SIGKILL))
			}
			_ = conn.Close()
		}
	}
	listed := m.succeeds(t, "sites", "list")
	require.NotEmpty(t, confirmed)
	for _, site := range confirmed {
		assert.Contains(t, listed, site)
	}
}
