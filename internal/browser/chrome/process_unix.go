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
	// A group of its own spares it a foreground daemon's Ctrl+C, and lets killFamily find its helpers.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
}

func killFamily(browser *os.Process) {
	_ = syscall.Kill(-browser.Pid, syscall.SIGKILL) // fails when none is left
}
