package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDashboardListensOnLoopbackOnceAskedAndOpensPrivately(t *testing.T) {
	t.Parallel()
	tools := t.TempDir()
	writeFile(t, tools, "xdg-open", "#!/bin/sh\necho \"$@\" > "+tools+"/opened\n")
	m := newMuxWithoutBrowser(t, "PATH="+tools+":"+os.Getenv("PATH"), "DISPLAY=:999")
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
