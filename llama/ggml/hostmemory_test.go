package ggml

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheTightestLimitAboveAProcessHolds(t *testing.T) {
	kind := cgroupKinds[0]
	kind.root = t.TempDir()
	for group, files := range map[string][2]string{"jobs": {"1000\n", "anon 700\nfile 90\n"}, "jobs/mine": {"max\n", "anon 100\n"}} {
		if err := os.MkdirAll(filepath.Join(kind.root, group), 0o755); err != nil {
			t.Fatal(err)
		}
		for i, name := range []string{kind.limit, "memory.stat"} {
			if err := os.WriteFile(filepath.Join(kind.root, group, name), []byte(files[i]), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	if got := kind.available("/jobs/mine"); got != 300 {
		t.Errorf("%d bytes are available, want 300", got)
	}
}
