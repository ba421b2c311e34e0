package chrome

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Lock is what a browser leaves in the profile that it has open, except on Windows.
type Lock struct {
	Host string
	PID  int
}

// ReadLock reports whether the profile has one.
func ReadLock(profile string) (Lock, bool) {
	holder, _ := os.Readlink(filepath.Join(profile, "SingletonLock")) // "" if there is none
	i := strings.LastIndexByte(holder, '-')
	pid, err := strconv.Atoi(holder[i+1:])
	return Lock{holder[:max(i, 0)], pid}, err == nil
}

// IsHere reports whether the lock was made under this machine's present name.
func (l Lock) IsHere() bool {
	host, _ := os.Hostname() // without one, no lock is
	return l.Host == host
}

// IsLive reports whether its process runs on this machine.
func (l Lock) IsLive() bool {
	process, err := os.FindProcess(l.PID)
	return l.IsHere() && err == nil && process.Signal(syscall.Signal(0)) == nil
}

// clearLock deals with the two stale locks that Chrome does not: that of a killed daemon's
// browser, which takes a moment to exit, and in a profile of ours one from before the host's name changed, as a container's does.
func clearLock(ctx context.Context, command Command) {
	for deadline := time.Now().Add(closeTimeout); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		lock, locked := ReadLock(command.Profile)
		if locked && !lock.IsHere() && command.OwnsProfile {
			_ = os.Remove(filepath.Join(command.Profile, "SingletonLock")) // or Chrome says what is wrong
		}
		if !locked || !lock.IsLive() {
			return
		}
	}
}
