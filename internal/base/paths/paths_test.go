package paths

import (
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAMissingOrRefusingSocketMeansNoDaemon(t *testing.T) {
	explain := func(errno syscall.Errno) error { return explainDial(os.NewSyscallError("connect", errno)) }
	for _, errno := range []syscall.Errno{syscall.ENOENT, syscall.ECONNREFUSED} {
		assert.ErrorIs(t, explain(errno), ErrNotListening)
	}
	for errno, says := range map[syscall.Errno]string{syscall.EPERM: "sandbox", syscall.EACCES: "sandbox", syscall.EMFILE: "too many open files"} {
		assert.ErrorContains(t, explain(errno), says)
	}
}
