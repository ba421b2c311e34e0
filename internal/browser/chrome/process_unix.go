//go:build unix

package chrome

import (
	"os"
	"os/exec"
	"syscall"
)

// passPipes makes the pipes the browser's descriptors 3 and 4.
func passPipes(cmd *exec.Cmd, commands, replies *os.File) {
	cmd.ExtraFiles = []*os.File{commands, replies}
	// A separate process group shields the browser from Ctrl+C in a foreground daemon, and lets killProcessTree reach its children.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

func killProcessTree(browser *os.Process) {
	_ = syscall.Kill(-browser.Pid, syscall.SIGKILL) // fails if no process is left
}
