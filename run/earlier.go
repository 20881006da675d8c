package run

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// runFiles is all that an unfinished run may have written, but for its checkpoint. The manifest is
// last, so that a folder stays a run's until the rest is gone.
var runFiles = []string{EventsFile, PromptsFile, PromptFile, RequestFile, PolicyFile, AdapterFile, StudentAdapterFile, TrainedRowsFile, ReportFile, SplitsDir, RolloutsDir, ManifestFile}

// Settle puts what the replay wrote in place of the run's files. A finished run is first copied to earlier/N.
func (f *Folder) Settle() error {
	if f.root == f.Dir {
		return nil
	}
	if exists(f.Path(ResultFile)) {
		if err := f.keepFinished(); err != nil {
			return fmt.Errorf("keeping the finished run in %s: %w", f.Dir, err)
		}
	}
	for _, name := range []string{ResultFile, ReportFile, RolloutsDir, SplitsDir} {
		if err := os.RemoveAll(f.Path(name)); err != nil {
			return err
		}
	}
	if err := move(f.root, f.Dir); err != nil {
		return err
	}
	f.root = f.Dir
	return nil
}

// retire keeps a finished run in earlier/N, and clears its place for another.
func (f *Folder) retire() error {
	if err := f.keepFinished(); err != nil {
		return fmt.Errorf("keeping the finished run in %s: %w", f.Dir, err)
	}
	if err := f.Remove(ResultFile, CheckpointDir); err != nil {
		return err
	}
	return f.Remove(runFiles...)
}

// keepFinished copies, so that the run is whole in one place or the other at every moment.
func (f *Folder) keepFinished() error {
	if kept := Earlier(f.Dir); len(kept) > 0 && sameRun(f.Dir, kept[len(kept)-1]) {
		return nil // a kill came just after the copy
	}
	copied := filepath.Join(f.Path(scratchDir), earlierDir)
	if err := os.RemoveAll(copied); err != nil {
		return err
	}
	if err := os.CopyFS(copied, only{os.DirFS(f.Dir), append(slices.Clone(runFiles), ResultFile)}); err != nil {
		return err
	}
	err := filepath.WalkDir(copied, func(path string, _ fs.DirEntry, err error) error { return errors.Join(err, syncFile(path)) })
	if err := errors.Join(err, os.MkdirAll(f.Path(earlierDir), 0o777)); err != nil {
		return err
	}
	return os.Rename(copied, unused(f.Path(earlierDir)+string(filepath.Separator)))
}

func sameRun(dir, other string) bool {
	return !slices.ContainsFunc([]string{ResultFile, ManifestFile}, func(name string) bool {
		ours, err := os.ReadFile(filepath.Join(dir, name))
		theirs, _ := os.ReadFile(filepath.Join(other, name))
		return err != nil || !bytes.Equal(ours, theirs)
	})
}

// only is a folder with some of its entries.
type only struct {
	fs.FS
	names []string
}

func (o only) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(o.FS, dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return dir == "." && !slices.Contains(o.names, e.Name()) }), err
}

func (f *Folder) moveAside() error {
	f.Aside = unused(f.Path(asidePrefix))
	if err := errors.Join(os.Mkdir(f.Aside, 0o777), os.RemoveAll(f.Path(CheckpointDir))); err != nil {
		return err
	}
	return move(f.Dir, f.Aside)
}

func move(from, to string) error {
	for _, name := range runFiles {
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// unused ends a path with the first number that makes it new.
func unused(prefix string) string {
	for n := 1; ; n++ {
		if path := fmt.Sprint(prefix, n); !exists(path) {
			return path
		}
	}
}
