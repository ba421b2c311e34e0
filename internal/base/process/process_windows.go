package process

import (
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

func withProcess(pid int, access uint32, use func(windows.Handle) error) error {
	handle, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // it is valid
	return use(handle)
}

// memoryCounters is VM_COUNTERS.
type memoryCounters struct {
	_              [2]uintptr
	_              uint32
	_              uintptr
	workingSetSize uintptr
	_              [6]uintptr
}

// Memory returns the bytes in RAM of each live process.
func Memory(pids []int) map[int]uint64 {
	used := map[int]uint64{}
	for _, pid := range pids {
		var counters memoryCounters
		err := withProcess(pid, windows.PROCESS_QUERY_LIMITED_INFORMATION, func(handle windows.Handle) error {
			return windows.NtQueryInformationProcess(handle, windows.ProcessVmCounters, unsafe.Pointer(&counters), uint32(unsafe.Sizeof(counters)), nil)
		})
		if err == nil {
			used[pid] = uint64(counters.workingSetSize)
		}
	}
	return used
}

// CPUTime returns how long a process has run, or 0.
func CPUTime(pid int) time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = withProcess(pid, windows.PROCESS_QUERY_LIMITED_INFORMATION, func(handle windows.Handle) error { // it may have ended
		return windows.GetProcessTimes(handle, &created, &exited, &kernel, &user)
	})
	length := func(t windows.Filetime) time.Duration {
		return 100 * (time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime))
	}
	return length(kernel) + length(user)
}

// LowerPriority lets other processes run first, for the rest of this one's life.
func LowerPriority(pid int) error {
	return withProcess(pid, windows.PROCESS_SET_INFORMATION, func(handle windows.Handle) error {
		return windows.SetPriorityClass(handle, windows.BELOW_NORMAL_PRIORITY_CLASS)
	})
}
