//go:build unix

package vault

import (
	"context"
	"os/exec"
	"syscall"
)

// inShell gives the command a session of its own, so that it cannot prompt on a terminal, and a timeout ends its children too.
func inShell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", line)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}
