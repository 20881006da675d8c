package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnEmptyEnvironmentHasACache(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "TIPSTER_CACHE"} {
		t.Setenv(variable, "")
	}
	t.Setenv("TMPDIR", t.TempDir())
	if folder, err := Folder(); err != nil || !filepath.IsAbs(folder) {
		t.Errorf("got %q, %v", folder, err)
	}
}

func TestATemporaryCacheIsPrivate(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	folder, err := temporaryFolder()
	if again, errAgain := temporaryFolder(); err != nil || errAgain != nil || again != folder {
		t.Fatalf("got %q, %v and then %q, %v", folder, err, again, errAgain)
	}
	for name, spoil := range map[string]func() error{
		"open to all": func() error { return os.Chmod(folder, 0o777) },
		"a link":      func() error { _ = os.Remove(folder); return os.Symlink(t.TempDir(), folder) },
	} {
		_ = os.Remove(folder)
		if _, err := temporaryFolder(); err != nil || spoil() != nil {
			t.Fatal(name, err)
		}
		if _, err := temporaryFolder(); err == nil || !strings.Contains(err.Error(), "TIPSTER_CACHE") {
			t.Errorf("a folder that is %s gave %v", name, err)
		}
	}
}
