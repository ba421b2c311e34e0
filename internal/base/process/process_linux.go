package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// lowPriority is the nice value at which a process gets about a tenth of a contended core.
const lowPriority = 10

// Memory returns the bytes in RAM that each live process does not share with others.
func Memory(pids []int) map[int]uint64 {
	used := map[int]uint64{}
	for _, pid := range pids {
		var size, resident, shared uint64
		statm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid)) // it may have ended
		if _, err := fmt.Sscan(string(statm), &size, &resident, &shared); err == nil {
			used[pid] = (resident - shared) * uint64(os.Getpagesize())
		}
	}
	return used
}

// CPUTime returns how long a process has run, or 0. Where the system tells, only its main thread counts.
func CPUTime(pid int) time.Duration {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/stat", pid)) // it may have ended
	const userTime, systemTime, tick = 11, 12, 10 * time.Millisecond     // the fields are counted from after the name
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= systemTime {
		return 0
	}
	user, _ := strconv.Atoi(fields[userTime]) // the kernel writes numbers
	system, _ := strconv.Atoi(fields[systemTime])
	return time.Duration(user+system) * tick
}

// LowerPriority lets other processes run first, for the rest of this one's life.
func LowerPriority(pid int) error {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		if id, _ := strconv.Atoi(thread.Name()); id > 0 {
			_ = syscall.Setpriority(syscall.PRIO_PROCESS, id, lowPriority) // it may have ended, or be lower already
		}
	}
	return err
}
