package vault

import (
	"context"
	"os/exec"
	"syscall"
)

// inShell passes the line as it is, because cmd.exe does not read Go's quoting.
func inShell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + line + `"`, HideWindow: true}
	return cmd
}
