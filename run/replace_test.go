package run

import (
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
	if err := Replace(filepath.Join(dir, ReportFile), []byte("page")); err != nil {
		t.Fatal(err)
	}
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
