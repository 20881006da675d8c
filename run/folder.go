package run

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/rs/zerolog"
)

// unfinishedFiles is all that an unfinished run may have written. The manifest is last, so that a
// folder stays a run's until the rest is gone.
var unfinishedFiles = []string{EventsFile, PromptsFile, PromptFile, RequestFile, PolicyFile, AdapterFile, SplitsDir, RolloutsDir, ManifestFile}

// Folder is a run being written. It is locked until Close.
type Folder struct {
	Dir string
	// Aside is where an earlier, unfinished attempt was moved to, if there was one.
	Aside string
	// Events writes events.jsonl, unbuffered.
	Events zerolog.Logger

	lock   *flock.Flock
	events eventFile
	made   bool // Dir was not there before this run
}

// Create starts plan in dir. It refuses what Finished does, and a finished run.
func Create(dir string, plan Plan) (*Folder, error) {
	if _, err := inspect(dir, plan); err != nil { // before a lock file is left in a stranger's folder
		return nil, err
	}
	made := !exists(dir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("%w; choose another --out", err)
	}
	held, err := lock(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{Dir: dir, lock: held, made: made}
	if err := f.begin(plan); err != nil {
		return nil, errors.Join(err, held.Unlock())
	}
	return f, nil
}

func (f *Folder) begin(plan Plan) error {
	result, err := inspect(f.Dir, plan)
	if err != nil {
		return err
	}
	if result != nil {
		return fmt.Errorf("%s holds a finished run; choose another --out", f.Dir)
	}
	if exists(f.path(ManifestFile)) {
		if err := f.moveAside(); err != nil {
			return fmt.Errorf("keeping the unfinished run in %s: %w", f.Dir, err)
		}
	}
	manifest, err := plan.Manifest()
	if err != nil {
		return err
	}
	if err := f.Write(ManifestFile, manifest); err != nil {
		return err
	}
	f.events.file, err = os.Create(f.path(EventsFile))
	f.Events = zerolog.New(&f.events).With().Timestamp().Logger()
	return err
}

func (f *Folder) moveAside() error {
	for n := 1; f.Aside == "" || exists(f.Aside); n++ {
		f.Aside = f.path(fmt.Sprint(asidePrefix, n))
	}
	if err := os.Mkdir(f.Aside, 0o777); err != nil {
		return err
	}
	for _, name := range unfinishedFiles {
		if err := os.Rename(f.path(name), filepath.Join(f.Aside, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Write replaces a whole file, by rename. The name may have a folder in it.
func (f *Folder) Write(name string, content []byte) error {
	return f.replace(name, func(w io.Writer) error { _, err := w.Write(content); return err })
}

func (f *Folder) replace(name string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o777); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(f.path(name), renameio.WithTempDir(f.Dir), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer pending.Cleanup()
	if err := write(pending); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// WriteWith is Write for a file that another package saves to a path.
func (f *Folder) WriteWith(name string, save func(path string) error) error {
	partial := f.path("." + name + ".partial")
	if err := save(partial); err != nil {
		return errors.Join(fmt.Errorf("saving %s: %w", f.path(name), err), os.RemoveAll(partial))
	}
	return os.Rename(partial, f.path(name))
}

// Discard removes what this run wrote, and the folder if it made that, so that one that failed before
// doing any work does not stand in the way of a corrected command.
func (f *Folder) Discard() error {
	var err error
	for _, name := range unfinishedFiles {
		err = errors.Join(err, os.RemoveAll(f.path(name)))
	}
	if f.made && os.Remove(f.path(lockFile)) == nil {
		_ = os.Remove(f.Dir) // it stays if something else was put there meanwhile
	}
	return err
}

// Close unlocks the folder, and reports any event that could not be written.
func (f *Folder) Close() error {
	return errors.Join(f.events.err, f.events.file.Close(), f.lock.Unlock())
}

func (f *Folder) path(name string) string { return filepath.Join(f.Dir, name) }

// eventFile keeps its first error for Close: zerolog would only print it.
type eventFile struct {
	file *os.File
	err  error
}

func (e *eventFile) Write(line []byte) (int, error) {
	if e.err == nil {
		_, e.err = e.file.Write(line)
	}
	return len(line), nil
}
