package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tcpListeners returns the addresses on which a process listens, in the kernel's hexadecimal.
func tcpListeners(t *testing.T, pid int) (addresses []string) {
	open, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	require.NoError(t, err)
	for i := range open {
		open[i], _ = os.Readlink(open[i]) // it may have closed meanwhile
	}
	tables, err := filepath.Glob(fmt.Sprintf("/proc/%d/net/tcp*", pid))
	require.NoError(t, err)
	for _, table := range tables {
		for line := range strings.Lines(readFile(t, table)) {
			if fields := strings.Fields(line); fields[3] == "0A" && slices.Contains(open, "socket:["+fields[9]+"]") {
				addresses = append(addresses, fields[1])
			}
		}
	}
	return addresses
}

func TestTheDashboardListensOnLoopbackOnceAskedAndOpensPrivately(t *testing.T) {
	t.Parallel()
	tools := t.TempDir()
	writeFile(t, tools, "xdg-open", "#!/bin/sh\necho \"$@\" > "+tools+"/opened\n")
	m := newMux(t, "PATH="+tools+":"+os.Getenv("PATH"), "DISPLAY=:999")
	m.connect(t).tools()
	pid := m.status(t).PID
	assert.Empty(t, tcpListeners(t, pid))

	url := m.dashboardURL(t)
	assert.NoFileExists(t, tools+"/opened")
	assert.Equal(t, url+"\n", m.succeeds(t, "dashboard"))
	assert.Regexp(t, `^0100007F:\w+$`, strings.Join(tcpListeners(t, pid), " "))

	forwarder := filepath.Join(m.State(), "dashboard.html")
	eventually(t, "the opener has been given a file, and no token", func() bool {
		opened, _ := os.ReadFile(tools + "/opened")
		return string(opened) == "file://"+forwarder+"\n"
	})
	assert.Contains(t, readFile(t, forwarder), url)
	info, err := os.Stat(forwarder)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
}
