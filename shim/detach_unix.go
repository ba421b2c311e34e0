//go:build unix

package shim

import "syscall"

// detached puts the daemon out of reach of signals to the client's process group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
