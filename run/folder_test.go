package run

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func plan(manifest string) Plan {
	return Plan{Manifest: func() ([]byte, error) { return []byte(manifest), nil }, Compare: func(stored []byte) (Comparison, error) {
		if string(stored) != manifest {
			return Comparison{Differences: []string{"the seed"}}, nil
		}
		return Comparison{}, nil
	}}
}

var ours = plan("format = 1\nseed = 1\n")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, dir string) *Folder {
	t.Helper()
	f, err := Open(dir, ours)
	must(t, err)
	return f
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

func TestFoldersThatCannotBeUsedAreLeftAlone(t *testing.T) {
	for name, c := range map[string]struct{ file, content, want string }{
		"other things":      {"thesis.tex", "", "thesis.tex"},
		"another's result":  {ResultFile, "{}", "not a run"},
		"another's toml":    {ManifestFile, "name = 'x'", "names no format"},
		"a broken manifest": {ManifestFile, "format = ", "not a run's manifest"},
		"a newer format":    {ManifestFile, "format = 99", "upgrade tipster"},
		"a different run":   {ManifestFile, "format = 1\nseed = 2\n", "a different run: the seed"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			must(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o666))
			_, asking := Finished(dir, ours)
			_, creating := Open(dir, ours)
			for _, err := range []error{asking, creating} {
				if err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
			}
			if entries, _ := os.ReadDir(dir); len(entries) != 1 || read(t, dir, c.file) != c.content {
				t.Errorf("the folder now holds %v", entries)
			}
		})
	}
}

func TestAFileIsNotAFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, nil, 0o666))
	if _, err := Finished(path, ours); err == nil || !strings.Contains(err.Error(), "cannot hold a run") {
		t.Errorf("got %v", err)
	}
}

func TestAFolderThatCannotBeWrittenIsFoundBeforeTheRun(t *testing.T) {
	root := t.TempDir()
	must(t, os.Symlink("unmounted", filepath.Join(root, "disk")))
	for _, dir := range []string{"/proc/tipster/run", filepath.Join(root, "disk", "run")} {
		if _, err := Finished(dir, ours); err == nil || !strings.Contains(err.Error(), "nothing can be written") {
			t.Errorf("%s: got %v", dir, err)
		}
	}
	_, err := Finished(filepath.Join(root, "runs", "new"), ours)
	if entries, _ := os.ReadDir(root); err != nil || len(entries) != 1 {
		t.Errorf("a folder that can be made gave %v, and left %v", err, entries)
	}
}

func TestDiscardRemovesOnlyAFolderThatTheRunMade(t *testing.T) {
	given := t.TempDir()
	for dir, stays := range map[string]bool{given: true, filepath.Join(t.TempDir(), "new"): false} {
		f := create(t, dir)
		must(t, errors.Join(f.Write(AdapterFile, nil), f.Discard(), f.Close()))
		if exists(dir) != stays || exists(f.Path(AdapterFile)) {
			t.Errorf("%s: there is %v, want %v and no adapter", dir, exists(dir), stays)
		}
	}
}

func TestASecondWriterIsRefusedAndAFinishedRunIsKept(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "runs", "new")
	f := create(t, dir)
	_, asking := Finished(dir, ours)
	_, creating := Open(dir, ours)
	for _, err := range []error{asking, creating} {
		if err == nil || !strings.Contains(err.Error(), "in use") {
			t.Errorf("while it is open: %v", err)
		}
	}
	must(t, WriteJSON(f, ResultFile, "<a>"))
	must(t, f.Close())

	if _, err := Open(dir, ours); err == nil || !strings.Contains(err.Error(), "finished") {
		t.Errorf("once it is finished: %v", err)
	}
	if result, err := Finished(dir, ours); err != nil || string(result) != "\"<a>\"\n" {
		t.Errorf("the result is %q, %v", result, err)
	}
}

func TestUnfinishedRunsWithNoJournalAreMovedAside(t *testing.T) {
	dir := t.TempDir()
	for _, attempt := range []string{"first", "second", "third"} {
		f := create(t, dir)
		f.Events.Log().Msg(attempt)
		must(t, errors.Join(f.Write(AdapterFile, []byte(attempt)), f.Write("notes.txt", nil), f.Remove(JournalFile), f.Close()))
	}
	for folder, attempt := range map[string]string{"unfinished-1": "first", "unfinished-2": "second", ".": "third"} {
		if events := read(t, dir, folder, EventsFile); read(t, dir, folder, AdapterFile) != attempt || strings.Count(events, "\n") != 1 || !strings.Contains(events, attempt) {
			t.Errorf("%s does not hold the %s attempt alone", folder, attempt)
		}
	}
	if exists(filepath.Join(dir, "unfinished-1", "notes.txt")) {
		t.Error("a file that is not the run's was moved")
	}
}

func TestAFailedSaveLeavesTheOldFile(t *testing.T) {
	f := create(t, t.TempDir())
	must(t, f.Write(AdapterFile, []byte("old")))
	err := f.WriteWith(AdapterFile, func(path string) error {
		return errors.Join(os.WriteFile(path, []byte("ne"), 0o666), io.ErrShortWrite)
	})
	if !errors.Is(err, io.ErrShortWrite) || read(t, f.Dir, AdapterFile) != "old" {
		t.Errorf("got %v, and the file holds %q", err, read(t, f.Dir, AdapterFile))
	}
	must(t, f.Close())
}

func TestRolloutsAreReadableBeforeClose(t *testing.T) {
	f := create(t, t.TempDir())
	must(t, AppendRollouts(f, "train", []int{1, 2}))
	must(t, AppendRollouts(f, "train", []int{3}))
	reader, err := zstd.NewReader(bytes.NewBufferString(read(t, f.Dir, RolloutsDir, "train.jsonl.zst")))
	must(t, err)
	defer reader.Close()
	if lines, err := io.ReadAll(reader); err != nil || string(lines) != "1\n2\n3\n" {
		t.Errorf("got %q, %v", lines, err)
	}
	must(t, f.Close())
}
