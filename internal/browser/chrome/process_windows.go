package chrome

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// passPipes lets the browser inherit the pipes, and passes their handles in a flag.
func passPipes(cmd *exec.Cmd, commands, replies *os.File) {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(commands.Fd()), syscall.Handle(replies.Fd())},
	}
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", commands.Fd(), replies.Fd()))
}

// killProcessTree kills the browser. Chrome's job object then kills its children.
func killProcessTree(browser *os.Process) {
	_ = browser.Kill() // fails if it has already exited
}
