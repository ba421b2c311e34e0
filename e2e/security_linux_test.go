package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// nobody is the id of a user without rights.
const nobody = 65534

// asNobody hands the home folder to that user, and returns a function that runs the binary as them. Only root can do that.
func (m *mux) asNobody(t *testing.T) func(args ...string) output {
	m.Binary = writeFile(t, m.Home, "cdmcp-mux", readFile(t, binary)) // the built one is in a folder of root's
	require.NoError(t, exec.Command("chown", "-R", strconv.Itoa(nobody), m.Home).Run())
	run := func(ctx context.Context, args ...string) output {
		cmd := m.Command(ctx, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return finish(t, cmd)
	}
	t.Cleanup(func() { require.Zero(t, run(context.Background(), "stop").code) })
	return func(args ...string) output { return run(bounded(t), args...) }
}

// File modes do not stop root, so only the daemon's own check can.
// This test is not parallel: while another starts a process, that may hold the copied binary open for writing.
func TestTheDaemonRefusesAnotherUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can start a daemon as another user")
	}
	m := newMuxWithoutBrowser(t)
	run := m.asNobody(t)
	require.Zero(t, run("sites", "list").code)

	conn, err := net.Dial("unix", filepath.Join(m.State(), "mux.sock"))
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
	_, _ = fmt.Fprintln(conn, `{"wire": 1, "request": "status"}`) // the daemon may have hung up already
	answer, err := io.ReadAll(conn)
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
	assert.Empty(t, string(answer))
	assert.Zero(t, run("status").code, "its own user is still served")
}

// This test is not parallel, for the same reason as the one above.
func TestChromeKeepsItsSandboxExceptForRootAndUsesNoKeychain(t *testing.T) {
	launch := func(asNobody bool) []string {
		m := newMuxWithoutBrowser(t)
		browser := writeFile(t, m.Home, "browser", "#!/bin/sh\necho \"$@\" >\"$0.args\"\nexit 1\n")
		run := func(args ...string) output { return m.run(t, args...) }
		if asNobody {
			run = m.asNobody(t)
		}
		run("tabs", "--executablePath", browser)
		return strings.Fields(readFile(t, browser+".args"))
	}
	isRoot := os.Geteuid() == 0
	arguments := launch(isRoot)
	assert.NotRegexp(t, `--(no|disable)\S*-sandbox|--no-zygote|--single-process`, strings.Join(arguments, " "))
	assert.Subset(t, arguments, []string{"--password-store=basic", "--use-mock-keychain"})
	if isRoot {
		assert.Contains(t, launch(false), "--no-sandbox")
	}
}

// family returns a process and all below it.
func family(t *testing.T, pid int) []int {
	all := []int{pid}
	children, _ := exec.CommandContext(t.Context(), "pgrep", "-P", strconv.Itoa(pid)).Output() // it fails if there are none
	for child := range strings.FieldsSeq(string(children)) {
		number, err := strconv.Atoi(child)
		require.NoError(t, err)
		all = append(all, family(t, number)...)
	}
	return all
}

func TestATraceToolListensOnlyOnLoopbackAndChecksTokenOriginAndHost(t *testing.T) {
	t.Parallel()
	m := newDeepMux(t)
	v := m.newVictim(t)
	daemon := m.status(t).PID
	listeners := func() string {
		below := family(t, daemon)
		require.Greater(t, len(below), 2, "the browser and its helpers are among them")
		return strings.Join(tcpListeners(t, append(below, v.Server.Process.Pid)...), " ")
	}
	assert.Empty(t, listeners())

	v.ok("performance_start_trace", args{"autoStop": false, "reload": false})
	port, err := strconv.ParseUint(find(t, `^0100007F:(\w+)$`, listeners()), 16, 16)
	require.NoError(t, err)
	for _, row := range []struct {
		path, host, origin string
		status             int
	}{
		{"/json/version", "", "", http.StatusNotFound},
		{"/devtools/browser/", "", "", http.StatusNotFound},
		{"/devtools/browser/wrong", "", "", http.StatusNotFound},
		{"/devtools/browser/wrong", "other.example", "", http.StatusForbidden},
		{"/devtools/browser/wrong", "", v.url, http.StatusForbidden},
	} {
		request, err := http.NewRequestWithContext(bounded(t), http.MethodGet, fmt.Sprint("http://127.0.0.1:", port, row.path), nil)
		require.NoError(t, err)
		if request.Host = row.host; row.origin != "" {
			request.Header.Set("Origin", row.origin)
		}
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, row.status, response.StatusCode, "%+v", row)
	}

	v.Kill()
	eventually(t, "the listener has closed with its session", func() bool { return len(tcpListeners(t, daemon)) == 0 })
}
