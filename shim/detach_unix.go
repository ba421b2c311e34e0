//go:build unix

package shim

import "syscall"

// detached starts the daemon in a new session, so that signals to the client's process group do not reach it.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
