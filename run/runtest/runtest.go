// Package runtest compares run folders, for tests.
package runtest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"tipster/run"
)

var times = regexp.MustCompile(`"(time|\w*seconds?)": ?[^,}]+`)

// Contents is every file of a run that must not depend on how it was interrupted, with the times left out.
func Contents(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == run.CheckpointDir || name == "earlier" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() || name == ".lock" || name == run.ReportFile {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = times.ReplaceAllString(string(content), "")
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Want fails the test unless dir has those Contents.
func Want(t testing.TB, dir string, want map[string]string) {
	t.Helper()
	got := Contents(t, dir)
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if got[name] != want[name] {
			t.Errorf("%s differs:\n%.600q\n%.600q", name, got[name], want[name])
		}
	}
	if len(got) != len(want) {
		t.Errorf("the files are %v", slices.Sorted(maps.Keys(got)))
	}
}
