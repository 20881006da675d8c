package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"tipster/engine/hub"
	"tipster/engine/merge"
)

const (
	namesKept    = 8  // for one model
	maxAncestors = 16 // of a run, so that a loop of students ends
)

// findBase gives the model that an adapter was trained on, from any place that has the same bytes.
// It downloads only if none does, and only by the recorded name: a student such as runs/sft is not for the hub to see.
func findBase(ctx context.Context, name string, adapter *merge.Adapter, opts Options) (Model, error) {
	want := adapter.Base
	var cause error // why the recorded name will not do
	find := func(names []string, opts Options) (Model, bool) {
		for _, candidate := range names {
			m, err := resolveWhole(ctx, candidate, opts)
			if err == nil && m.SHA256 == want.SHA256 {
				return m, true
			}
			if candidate == want.Name {
				cause = err
			}
		}
		return Model{}, false
	}
	offline := opts
	offline.Offline = true
	m, found := find(slices.Concat([]string{want.Name}, students(filepath.Dir(adapter.Path())), knownNames(want.SHA256)), offline)
	if !found && !opts.Offline && hub.IsName(want.Name) {
		m, found = find([]string{want.Name}, opts)
	}
	if found || ctx.Err() != nil {
		return m, ctx.Err()
	}
	remedy := fmt.Sprintf("If you have the model as it was (SHA-256 %.12s...), run `tipster pull PATH` on it once, and it will be found there", want.SHA256)
	switch {
	case cause == nil:
		return m, fmt.Errorf("%s was tuned from %s, which has changed since. %s", name, want.Name, remedy)
	case errors.Is(cause, fs.ErrNotExist) && filepath.IsAbs(want.Name):
		return m, fmt.Errorf("%s was tuned from %s, which is gone or has moved. %s", name, want.Name, remedy)
	}
	return m, fmt.Errorf("%s was tuned from %s, which cannot be had: %w. %s", name, want.Name, cause, remedy)
}

// students follows run.toml from a run to the one that it started from, and gives the model that it ends at.
func students(dir string) []string {
	for range maxAncestors {
		student := readManifest(dir).Student
		if student == "" {
			break
		}
		if _, err := os.Stat(filepath.Join(student, manifestFile)); err != nil {
			return []string{student}
		}
		dir = student
	}
	return nil
}

// knownNames lists the names that have given a model, the latest first.
func knownNames(hash string) (names []string) {
	if path, err := namesPath(hash); err == nil {
		text, _ := os.ReadFile(path)
		_ = json.Unmarshal(text, &names) // a damaged list is written again
	}
	return names
}

// rememberName lets runs find a base model that has moved. Failures are ignored: a file needs no cache.
func rememberName(model merge.Base) {
	names := knownNames(model.SHA256)
	path, err := namesPath(model.SHA256)
	if err != nil || slices.Contains(names, model.Name) || os.MkdirAll(filepath.Dir(path), 0o755) != nil {
		return
	}
	text, _ := json.Marshal(append([]string{model.Name}, names[:min(len(names), namesKept-1)]...))
	_ = renameio.WriteFile(path, text, 0o644)
}

func namesPath(hash string) (string, error) { return cachePath(filepath.Join("names", key(hash))) }
