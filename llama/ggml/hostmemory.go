package ggml

import (
	"os"
	"strconv"
	"strings"
)

// hostAvailable is the memory that this process can still take, within its container's limit if it has one.
func hostAvailable(total uint64) uint64 {
	available := total
	if kilobytes, ok := readNumber("/proc/meminfo", "MemAvailable:"); ok {
		available = kilobytes << 10
	}
	if limit, ok := readNumber("/sys/fs/cgroup/memory.max", ""); ok {
		used, _ := readNumber("/sys/fs/cgroup/memory.stat", "anon ")
		available = min(available, limit-min(used, limit))
	}
	return available
}

// readNumber returns the number that follows label in a file.
func readNumber(path, label string) (uint64, bool) {
	text, err := os.ReadFile(path)
	_, rest, _ := strings.Cut(string(text), label)
	fields := strings.Fields(rest)
	if err != nil || len(fields) == 0 {
		return 0, false
	}
	n, err := strconv.ParseUint(fields[0], 10, 64)
	return n, err == nil
}
