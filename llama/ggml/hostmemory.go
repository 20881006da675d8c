package ggml

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"
)

// hostAvailable is the memory that this process can still take, within any limits set on it.
func hostAvailable(total uint64) uint64 {
	available := total
	if kilobytes, ok := readNumber("/proc/meminfo", "MemAvailable:"); ok {
		available = kilobytes << 10
	}
	// Slurm, systemd and containers may set a limit on this process's group or on any above it.
	groups, _ := os.ReadFile("/proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		for _, kind := range cgroupKinds {
			if _, group, found := strings.Cut(strings.TrimSpace(line), kind.mark); found {
				available = min(available, kind.available(group))
			}
		}
	}
	return available
}

type cgroupKind struct{ mark, root, limit, used string }

var cgroupKinds = []cgroupKind{
	{"0::", "/sys/fs/cgroup", "memory.max", "anon "},
	{":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "},
}

func (k cgroupKind) available(group string) uint64 {
	available := uint64(math.MaxUint64)
	if parent := path.Dir(group); parent != group {
		available = k.available(parent)
	}
	if limit, ok := readNumber(path.Join(k.root, group, k.limit), ""); ok {
		used, _ := readNumber(path.Join(k.root, group, "memory.stat"), k.used)
		available = min(available, limit-min(used, limit))
	}
	return available
}

// readNumber returns the number that follows label in a file.
func readNumber(file, label string) (uint64, bool) {
	text, err := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(text), label)
	fields := strings.Fields(rest)
	if err != nil || len(fields) == 0 {
		return 0, false
	}
	n, err := strconv.ParseUint(fields[0], 10, 64)
	return n, err == nil
}
