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

// Lock is the SingletonLock that a browser creates in an open profile, except on Windows.
type Lock struct {
	Host string
	PID  int
}

// ReadLock returns the profile's lock, and whether there is one.
func ReadLock(profile string) (Lock, bool) {
	holder, _ := os.Readlink(filepath.Join(profile, "SingletonLock")) // "" if there is none
	i := strings.LastIndexByte(holder, '-')
	pid, err := strconv.Atoi(holder[i+1:])
	return Lock{holder[:max(i, 0)], pid}, err == nil
}

// IsHere reports whether the lock has this machine's current hostname.
func (l Lock) IsHere() bool {
	host, _ := os.Hostname() // on failure, no lock matches
	return l.Host == host
}

// IsLive reports whether the lock's process is running on this machine.
func (l Lock) IsLive() bool {
	process, err := os.FindProcess(l.PID)
	return l.IsHere() && err == nil && process.Signal(syscall.Signal(0)) == nil
}

// clearLock handles two stale locks that Chrome does not. It waits for a killed daemon's browser to finish exiting.
// In a profile that we own, it removes a lock with another hostname, as left by a recreated container.
func clearLock(ctx context.Context, command Command) {
	for deadline := time.Now().Add(closeTimeout); ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		lock, locked := ReadLock(command.Profile)
		if locked && !lock.IsHere() && command.OwnsProfile {
			_ = os.Remove(filepath.Join(command.Profile, "SingletonLock")) // on failure, Chrome reports the lock itself
		}
		if !locked || !lock.IsLive() {
			return
		}
	}
}
