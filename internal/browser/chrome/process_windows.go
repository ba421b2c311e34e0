package chrome

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// passPipes lets the browser inherit the pipes, and tells it their handles.
func passPipes(cmd *exec.Cmd, commands, replies *os.File) {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(commands.Fd()), syscall.Handle(replies.Fd())},
	}
	cmd.Args = append(cmd.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", commands.Fd(), replies.Fd()))
}

// killFamily ends the browser, whose job object takes its helpers along.
func killFamily(browser *os.Process) {
	_ = browser.Kill() // fails when it has gone already
}
