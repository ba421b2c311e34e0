package shim

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached takes the daemon out of the client's console and process group.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}
