package whole

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWritingAFileRemovesOnlyWhatAKillLeftOfIt(t *testing.T) {
	dir := t.TempDir()
	stays := map[string]bool{".report.html1333721321313893275": false, ".report.html2027": true, ".other.html1333721321313893275": true}
	for name := range stays {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := WriteFile(filepath.Join(dir, "report.html"), []byte("page")); err != nil {
		t.Fatal(err)
	}
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFailedWriteLeavesWhatWasThere(t *testing.T) {
	dir := t.TempDir()
	path, full := filepath.Join(dir, "model.gguf"), errors.New("the disk is full")
	if err := WriteFile(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	err := Write(path, func(file *os.File) error {
		_, _ = file.WriteString("half")
		return full
	})
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); !errors.Is(err, full) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("got %v, %q and %v", err, content, entries)
	}
}

func TestAWriteLeavesAloneThoseUnderWay(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"replies.1", "replies.10"} {
		slow, err := Create(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(WriteFile(filepath.Join(dir, "replies.1"), nil), slow.Keep()); err != nil {
			t.Error(err)
		}
	}
}
