package vault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

const maxOutput = 64 << 10

var errTooMuchOutput = fmt.Errorf("it printed more than %d KB", maxOutput>>10)

// Command prints a secret on its first line, as password managers do.
type Command struct {
	Line string `json:"line"`
	// Path is the PATH of the terminal where the secret was set. An MCP client's often lacks the password manager.
	Path    string  `json:"path,omitempty"`
	Seconds float64 `json:"seconds"`
}

func (c *Command) timeout() time.Duration { return time.Duration(c.Seconds * float64(time.Second)) }

func (c *Command) check() error {
	if strings.TrimSpace(c.Line) == "" {
		return errors.New("the command is empty")
	}
	if c.timeout() <= 0 || c.timeout() > MaxTimeout {
		return fmt.Errorf("the command's timeout must be above 0 and at most %s", MaxTimeout)
	}
	return nil
}

// run returns the first line of the output. Its errors quote neither output stream, since either may hold the secret.
func (c *Command) run(ctx context.Context, environment []string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout(), fmt.Errorf("it did not finish within %s", c.timeout()))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output := &boundedOutput{overflow: stop}
	cmd := inShell(ctx, c.Line)
	cmd.Dir, _ = os.UserHomeDir() // without one, it runs in the daemon's folder
	cmd.Env, cmd.Stdout = append(os.Environ(), environment...), output
	if c.Path != "" {
		cmd.Env = append(cmd.Env, "PATH="+c.Path)
	}
	cmd.WaitDelay = 500 * time.Millisecond // a password manager may leave an agent running, which keeps the pipe open
	err := cmd.Run()
	const notFound = 127
	switch exited, hasExited := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case hasExited && exited.ExitCode() == notFound:
		return "", errors.New("its program was not found")
	case hasExited:
		return "", fmt.Errorf("it ended with %s", exited.ProcessState)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", err
	}
	printed, err := ReadValue(&output.kept)
	first, _, _ := strings.Cut(printed, "\n")
	return strings.TrimSuffix(first, "\r"), err
}

type boundedOutput struct {
	kept     bytes.Buffer
	overflow func(error)
}

func (o *boundedOutput) Write(p []byte) (int, error) {
	if o.kept.Len()+len(p) > maxOutput {
		o.overflow(errTooMuchOutput)
		return 0, errTooMuchOutput
	}
	return o.kept.Write(p)
}
