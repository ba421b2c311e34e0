//go:build applications

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// application is a real web application that make test-all has installed, with a folder and a loopback port of its own.
// Under root it runs as nobody, because Gitea refuses root.
type application struct {
	t         *testing.T
	bin, home string
	port, url string
	env       []string
}

func newApplication(t *testing.T, name string) *application {
	t.Helper()
	installed, _ := filepath.Glob("../.cache/applications/" + name + "-*")
	require.Len(t, installed, 1, "run make applications")
	prefix, err := filepath.Abs(installed[0])
	require.NoError(t, err)
	home, err := os.MkdirTemp("", name) // another user cannot enter t.TempDir
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	if os.Getuid() == 0 {
		require.NoError(t, os.Chown(home, nobody, nobody))
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer free.Close()
	return &application{
		t: t, bin: prefix + "/bin", home: home, port: strconv.Itoa(free.Addr().(*net.TCPAddr).Port), url: "http://" + free.Addr().String(),
		env: []string{"HOME=" + home, "PATH=" + prefix + "/bin:" + os.Getenv("PATH"), "LANG=C.UTF-8"},
	}
}

func (a *application) command(program string, arguments ...string) *exec.Cmd {
	cmd := exec.CommandContext(a.t.Context(), filepath.Join(a.bin, program), arguments...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = a.home, a.env, patience
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) } // so that it ends its own children
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (a *application) run(program string, arguments ...string) {
	a.t.Helper()
	ran := finish(a.t, a.command(program, arguments...))
	require.Zero(a.t, ran.code, ran.stdout+ran.stderr)
}

// start runs the server until the test ends, and returns once the path answers.
func (a *application) start(path, program string, arguments ...string) {
	a.t.Helper()
	log, err := os.Create(filepath.Join(a.t.TempDir(), "log"))
	require.NoError(a.t, err)
	server := a.command(program, arguments...)
	server.Stdout, server.Stderr = log, log
	require.NoError(a.t, server.Start())
	a.t.Cleanup(func() {
		_ = server.Wait()
		if _ = log.Close(); a.t.Failed() {
			a.t.Log(readFile(a.t, log.Name()))
		}
	})
	eventually(a.t, program+" answers", func() bool {
		_, err := a.get(path)
		return err == nil
	})
}

func (a *application) get(path string) (string, error) {
	response, err := http.Get(a.url + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}
