package contract

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cdmcp-mux/internal/testkit/agent"
	"cdmcp-mux/internal/testkit/browsertest"
)

// patience bounds every wait. It is reached only by a test that fails.
const patience = time.Minute

// home is a user's home folder, in which a build is run.
type home struct {
	*agent.Sandbox
	t *testing.T
}

// newHome has no browser.
func (b build) newHome(t *testing.T) home {
	dir, err := os.MkdirTemp("", "contract") // the path of t.TempDir can be too long for a socket
	require.NoError(t, err)
	dir, err = filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(dir, "tmp"), 0o700))
	return closeWithTest(t, &agent.Sandbox{Binary: b.binary, Home: dir, Env: []string{
		"PATH=" + dir, "HOME=" + dir, "XDG_STATE_HOME=" + filepath.Join(dir, "state"), "TMPDIR=" + filepath.Join(dir, "tmp"),
		"CDMCP_MUX_CHROMIUM=" + filepath.Join(dir, "no-browser"),
	}})
}

func (b build) newHomeWithBrowser(t *testing.T) home {
	browsertest.Need(t)
	sandbox, err := agent.NewSandbox(b.binary)
	require.NoError(t, err)
	return closeWithTest(t, sandbox)
}

func closeWithTest(t *testing.T, sandbox *agent.Sandbox) home {
	t.Cleanup(func() { require.NoError(t, sandbox.Close()) })
	return home{sandbox, t}
}

func (h home) bounded() context.Context {
	ctx, cancel := context.WithTimeout(h.t.Context(), patience)
	h.t.Cleanup(cancel)
	return ctx
}

// outcome is how a command has ended. Its texts have ~ for the home folder.
type outcome struct {
	stdout, stderr string
	code           int
}

func (h home) run(args ...string) outcome { return h.runWith(nil, args...) }

// runWith adds variables, in which ~ is the home folder.
func (h home) runWith(env []string, args ...string) outcome {
	h.t.Helper()
	var stdout, stderr strings.Builder
	cmd := h.Command(h.bounded(), args...)
	for _, variable := range env {
		cmd.Env = append(cmd.Env, strings.Replace(variable, "=~", "="+h.Home, 1))
	}
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		require.NoError(h.t, err)
	}
	return outcome{h.shorten(stdout.String()), h.shorten(stderr.String()), cmd.ProcessState.ExitCode()}
}

func (h home) shorten(text string) string { return strings.ReplaceAll(text, h.Home, "~") }

func (h home) write(name, content string) string {
	h.t.Helper()
	path := filepath.Join(h.Home, name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(h.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// connect starts an MCP client, which leaves with the test at the latest.
func (h home) connect(flags ...string) (*agent.Agent, error) {
	client, err := agent.Start(h.t.Context(), h.Command(h.t.Context(), flags...), "contract")
	if err == nil {
		h.t.Cleanup(client.Kill)
	}
	return client, err
}
