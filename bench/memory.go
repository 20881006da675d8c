package bench

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
)

// The spans that a peak of memory can cover.
const (
	WorkloadScope = "workload"
	ProcessScope  = "process" // so far; where the kernel's mark cannot be reset
)

// Memory is the most that was resident at once.
type Memory struct {
	PeakMemory int64  `json:"peak_memory_bytes"`
	PeakScope  string `json:"peak_memory_scope"`
}

// watchMemory lowers the kernel's high-water mark to what is resident now. peak reads it.
func watchMemory() (peak func() Memory) {
	debug.FreeOSMemory()
	reset := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) == nil
	return func() Memory {
		status, _ := os.ReadFile("/proc/self/status") // if it cannot be read, it has no mark
		_, mark, _ := strings.Cut(string(status), "VmHWM:")
		var kilobytes int64
		if _, err := fmt.Sscan(mark, &kilobytes); err == nil && reset {
			return Memory{kilobytes << 10, WorkloadScope}
		}
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
		return Memory{usage.Maxrss << 10, ProcessScope}
	}
}
