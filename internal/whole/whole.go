// Package whole writes a file so that it takes its name only once it is complete. A kill leaves a hidden
// partial file beside it, which the next write of that name removes.
package whole

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// File is being written under a hidden name.
type File struct {
	*os.File
	pending *renameio.PendingFile
	writing *flock.Flock // tells it from what a kill left
}

// Create begins a file. One that it replaces keeps its permissions.
func Create(path string) (*File, error) {
	removeAbandoned(path)
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return nil, err
	}
	file := &File{pending.File, pending, flock.New(pending.Name())}
	_, _ = file.writing.TryLock() // where there are no locks, nothing is removed either
	return file, nil
}

func removeAbandoned(path string) {
	dir, name := filepath.Dir(path), strings.ToValidUTF8(filepath.Base(path), "")
	partial := regexp.MustCompile(`^\.` + regexp.QuoteMeta(name) + `\d{12,}$`) // as renameio names them
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !partial.MatchString(entry.Name()) {
			continue
		}
		lock := flock.New(filepath.Join(dir, entry.Name()))
		if abandoned, _ := lock.TryLock(); abandoned {
			_ = os.Remove(lock.Path())
			_ = lock.Unlock()
		}
	}
}

// Keep gives the file its name.
func (f *File) Keep() error {
	defer f.Discard()
	return f.pending.CloseAtomicallyReplace()
}

// Discard does nothing after Keep. It reports no error, as the one that led to it matters more.
func (f *File) Discard() {
	_ = f.pending.Cleanup()
	_ = f.writing.Unlock()
}

// Write makes a file of what fill writes, unless that fails.
func Write(path string, fill func(*os.File) error) error {
	file, err := Create(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := fill(file.File); err != nil {
		return err
	}
	return file.Keep()
}

// WriteFile is Write for content that is at hand.
func WriteFile(path string, content []byte) error {
	return Write(path, func(file *os.File) error {
		_, err := file.Write(content)
		return err
	})
}
