package run

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/rs/zerolog"

	"tipster/internal/whole"
)

// Folder is a run being written. It is locked until Close.
type Folder struct {
	Dir string
	// Resumed says that the run has a journal to replay. Until Settle, nothing that it writes is seen.
	Resumed bool
	// Raised says that it now has a larger budget.
	Raised bool
	// Aside is where an unfinished attempt with no journal was moved to, if there was one.
	Aside string
	// Events writes events.jsonl, unbuffered.
	Events zerolog.Logger

	root   string // where files go: Dir, or the stage
	lock   *flock.Flock
	events eventFile
	made   bool // Dir was not there before this run
}

// Open starts or resumes plan in dir. It refuses what Finished does, and a finished run.
func Open(dir string, plan Plan) (*Folder, error) {
	if _, err := inspect(dir, plan); err != nil { // before a lock file is left in a stranger's folder
		return nil, err
	}
	made := !exists(dir)
	held, err := Lock(dir)
	if err != nil {
		return nil, err
	}
	f := &Folder{Dir: dir, root: dir, lock: held, made: made}
	if err := f.begin(plan); err != nil {
		return nil, errors.Join(err, held.Unlock())
	}
	return f, nil
}

func (f *Folder) begin(plan Plan) error {
	found, err := inspect(f.Dir, plan)
	if err != nil {
		return err
	}
	if found.result != nil {
		return fmt.Errorf("%s holds a finished run; choose another --out", f.Dir)
	}
	manifest, err := plan.Manifest()
	if err != nil {
		return err
	}
	if found.Supersedes && Has(f.Dir, ResultFile) {
		if err := f.retire(); err != nil {
			return err
		}
	}
	if f.Resumed, f.Raised = found.resumable, found.Raised; f.Resumed {
		f.root = f.Path(stageDir)
	} else if err := f.start(manifest); err != nil {
		return err
	}
	// What a killed run left there is of no use.
	if err := errors.Join(os.RemoveAll(f.Path(scratchDir)), os.MkdirAll(f.Path(stageDir), 0o777)); err != nil {
		return err
	}
	if f.Resumed {
		err = f.Write(ManifestFile, manifest)
	} else {
		err = os.WriteFile(f.Path(JournalFile), nil, 0o666)
	}
	if err != nil {
		return err
	}
	f.events.file, err = os.Create(f.target(EventsFile))
	f.Events = zerolog.New(&f.events)
	return err
}

// start writes the manifest before all else, as that is what makes the folder a run's.
func (f *Folder) start(manifest []byte) error {
	if exists(f.Path(EventsFile)) {
		if err := f.moveAside(); err != nil {
			return fmt.Errorf("keeping the unfinished run in %s: %w", f.Dir, err)
		}
	}
	return whole.WriteFile(f.Path(ManifestFile), manifest)
}

// Write replaces a whole file, by rename. The name may have a folder in it.
func (f *Folder) Write(name string, content []byte) error {
	return f.replace(name, func(w io.Writer) error { _, err := w.Write(content); return err })
}

func (f *Folder) replace(name string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(f.target(name)), 0o777); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(f.target(name), renameio.WithTempDir(f.Path(scratchDir)), renameio.WithPermissions(0o666))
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
	partial := filepath.Join(f.Path(scratchDir), filepath.Base(name))
	if err := save(partial); err != nil {
		return fmt.Errorf("saving %s: %w", f.Path(name), err)
	}
	if err := syncFile(partial); err != nil {
		return err
	}
	return os.Rename(partial, f.target(name))
}

// Remove deletes those of the files that are there.
func (f *Folder) Remove(names ...string) (err error) {
	for _, name := range names {
		err = errors.Join(err, os.RemoveAll(f.target(name)))
	}
	return err
}

// Finish writes the result, once the logs are safely whole.
func Finish[Result any](f *Folder, result Result) error {
	logs, _ := os.ReadDir(f.target(RolloutsDir)) // there may have been no call
	err := errors.Join(f.events.err, f.events.file.Sync())
	for _, log := range logs {
		err = errors.Join(err, syncFile(filepath.Join(f.target(RolloutsDir), log.Name())))
	}
	if err := errors.Join(err, f.Remove(ReportFile)); err != nil { // any report is of the run unfinished
		return err
	}
	return WriteJSON(f, ResultFile, result)
}

func syncFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Discard removes what this run wrote, and the folder if it made that, so that one that failed before
// doing any work does not stand in the way of a corrected command.
func (f *Folder) Discard() error {
	err := errors.Join(f.Remove(CheckpointDir), f.Remove(runFiles...))
	if f.made && os.Remove(f.Path(lockFile)) == nil {
		_ = os.Remove(f.Dir) // it stays if something else was put there meanwhile
	}
	return err
}

// Close unlocks the folder.
func (f *Folder) Close() error {
	return errors.Join(f.events.file.Close(), os.RemoveAll(f.Path(scratchDir)), f.lock.Unlock())
}

// Path is where a file of the run lies.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

func (f *Folder) target(name string) string { return filepath.Join(f.root, name) }

// eventFile keeps its first error for Finish: zerolog would only print it.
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
