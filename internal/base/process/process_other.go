//go:build !linux && !windows

package process

import (
	"context"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// lowPriority is the nice value at which a process gets about a tenth of a contended core.
const lowPriority = 10

// ps returns one column for each live process.
func ps(column string, pids ...int) map[int]string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(pids), "[]"), " ", ",")
	printed, _ := exec.CommandContext(ctx, "ps", "-o", "pid=", "-o", column+"=", "-p", list).Output() // it fails if one has ended
	values := map[int]string{}
	for line := range strings.Lines(string(printed)) {
		var pid int
		var value string
		if _, err := fmt.Sscan(line, &pid, &value); err == nil {
			values[pid] = value
		}
	}
	return values
}

// Memory returns the bytes in RAM of each live process.
func Memory(pids []int) map[int]uint64 {
	used := map[int]uint64{}
	for pid, value := range ps("rss", pids...) {
		kilobytes, _ := strconv.ParseUint(value, 10, 64) // ps prints a number
		used[pid] = kilobytes << 10
	}
	return used
}

// CPUTime returns how long a process has run, or 0.
func CPUTime(pid int) time.Duration {
	used, _ := time.ParseDuration(strings.Replace(ps("time", pid)[pid], ":", "m", 1) + "s") // as in 12:34.56
	return used
}

// LowerPriority lets other processes run first, for the rest of this one's life.
func LowerPriority(pid int) error { return syscall.Setpriority(syscall.PRIO_PROCESS, pid, lowPriority) }
