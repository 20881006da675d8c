package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pelletier/go-toml/v2"

	"tipster/engine/gguf"
	"tipster/engine/merge"
)

// The files that make a tune run a model.
const (
	manifestFile = "run.toml"
	adapterFile  = "student-adapter.gguf"
)

const (
	mergedFolder = "tuned"
	// Each checkpoint is another model, so only the latest are kept, and any that may be about to be opened.
	mergedKept  = 4
	mergedGrace = time.Minute
)

// manifest is what a run's run.toml says of its model.
type manifest struct {
	Method  string `toml:"method"`
	Student string `toml:"student"`
}

// readManifest gives what it can: an adapter needs no other file.
func readManifest(dir string) (m manifest) {
	text, _ := os.ReadFile(filepath.Join(dir, manifestFile))
	_ = toml.Unmarshal(text, &m)
	return m
}

// openAdapter gives the adapter of a tune run, or that which is named itself, and nil for any other name.
func openAdapter(name string) (*merge.Adapter, error) {
	path := name
	if _, err := os.Stat(filepath.Join(name, manifestFile)); err == nil && name != "" {
		path = filepath.Join(name, adapterFile)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return nil, noAdapter(name)
		}
	} else if !isAdapter(name) {
		return nil, nil
	}
	adapter, err := merge.Open(path)
	if errors.Is(err, merge.ErrNoBase) {
		return nil, fmt.Errorf("%s is an adapter that names no base model, so tune did not write it; give the model that it was trained on, and this file as generate's --adapter", path)
	}
	return adapter, err
}

func isAdapter(path string) bool {
	file, err := gguf.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	kind, _ := file.String("general.type")
	return kind == "adapter"
}

func noAdapter(dir string) error {
	switch method := readManifest(dir).Method; {
	case slices.Contains([]string{"sft", "ipo", "rloo", "distill"}, method):
		return fmt.Errorf("the tune run in %s has no checkpoint yet (%s); wait for one, or give its command again to resume it", dir, adapterFile)
	case method != "":
		return fmt.Errorf("%s is a run folder of teach, which learns a prompt and leaves its student as it was; give a tune run or the student itself, or use this run with eval or apply", dir)
	}
	return fmt.Errorf("%s is a run folder with no %s; only a tune run can be used as a model", dir, adapterFile)
}

// fromAdapter finds the base even when the merged model is cached, so that a run does not seem sound only until that goes.
func fromAdapter(ctx context.Context, name string, adapter *merge.Adapter, opts Options) (Model, error) {
	base, err := findBase(ctx, name, adapter, opts)
	if err != nil {
		return Model{}, err
	}
	path, err := cached(ctx, filepath.Join(mergedFolder, adapter.SHA256, modelFile), func(out string) error {
		evict(filepath.Dir(filepath.Dir(out)))
		return adapter.Merge(ctx, base.Path, out, merge.Options{Threads: opts.Threads, Progress: opts.reporter("merging " + name)})
	})
	if err != nil {
		return Model{}, err
	}
	_ = os.Chtimes(filepath.Dir(path), time.Time{}, time.Now()) // a cache that cannot be written loses nothing either
	return Model{Path: path, SHA256: adapter.SHA256, Base: base.Base, basePath: base.Path, adapterPath: adapter.Path()}, nil
}

// evict removes the merged models that were used longest ago. A process that has one open can still read it.
func evict(dir string) {
	entries, _ := os.ReadDir(dir)
	var folders []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			folders = append(folders, info)
		}
	}
	slices.SortFunc(folders, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, folder := range folders[min(mergedKept, len(folders)):] {
		lock, err := folderLock(filepath.Join(mergedFolder, folder.Name()))
		if err != nil || time.Since(folder.ModTime()).Abs() < mergedGrace {
			continue
		}
		if idle, _ := lock.TryLock(); idle { // or else it is being merged
			_ = os.RemoveAll(filepath.Join(dir, folder.Name())) // the next merge tries again
			_ = lock.Unlock()
		}
	}
}
