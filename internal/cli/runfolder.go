package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tipster/engine/store"
	"tipster/lm"
	"tipster/run"
	"tipster/teach"
)

const (
	runsFolder  = "runs"
	digestBytes = 4
)

// findRun settles config.Out without loading a model. It returns the result there if the run is
// finished, and an error if the folder cannot take it.
func (con console) findRun(ctx context.Context, config *teach.Config) (*teach.Result, error) {
	look := func(config *teach.Config) (*teach.Result, error) { return teach.Stored(*config) }
	if config.Out == "" {
		look = findDefaultFolder
	}
	// The first look finds what is wrong before any weights are read.
	if _, err := look(new(*config)); err != nil {
		return nil, err
	}
	if err := con.identifier()(ctx, config); err != nil {
		return nil, err
	}
	return look(config)
}

// findDefaultFolder prefers a folder that has the run finished, then one that can carry it on, and
// then a new one. It asks them all, since a larger budget or a newer release changes the digest.
func findDefaultFolder(config *teach.Config) (*teach.Result, error) {
	var begun string
	entries, _ := os.ReadDir(runsFolder) // with no folder there are no runs
	for _, entry := range entries {
		if digest, ok := strings.CutPrefix(entry.Name(), config.Task.Name+"-"); !ok || len(digest) != 2*digestBytes {
			continue
		}
		dir := filepath.Join(runsFolder, entry.Name())
		for _, config.Out = range append([]string{dir}, run.Earlier(dir)...) {
			switch result, err := teach.Stored(*config); {
			case result != nil, errors.Is(err, run.ErrInUse), run.NoRoom(err):
				return result, err
			case err == nil && run.Has(config.Out, run.JournalFile):
				begun = cmp.Or(begun, config.Out)
			}
		}
	}
	if config.Out = begun; begun != "" {
		return nil, nil
	}
	for attempt := 0; ; attempt++ { // the first may hold this run with a larger budget
		var err error
		if config.Out, err = defaultFolder(*config, attempt); err != nil {
			return nil, err
		}
		if result, err := teach.Stored(*config); !errors.Is(err, run.ErrDifferent) {
			return result, err
		}
	}
}

// runOfPrompt is the folder of the run that wrote a prompt file, or "".
func runOfPrompt(path string) string {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if (name == run.RequestFile || name == run.PromptFile) && run.Has(dir, run.SplitFile(trainSplit)) {
		return dir
	}
	return ""
}

// noteProvisional says so if dir, which may be "", holds an unfinished run. Of a tune run, it is
// said when that is opened as a model.
func noteProvisional(notef func(string, ...any), dir string) {
	if dir != "" && run.Unfinished(dir) && !run.Has(dir, run.StudentAdapterFile) {
		notef("The run in %s is unfinished, so its prompt is provisional: it may be no better than the base prompt. Give its `tipster teach` command again to finish it.", dir)
	}
}

// identifier hashes each local model once.
func (con console) identifier() func(context.Context, *teach.Config) error {
	hashes := map[string]string{}
	return func(ctx context.Context, config *teach.Config) error {
		config.Hashes = map[string]string{}
		for _, role := range config.Roles() {
			if _, known := hashes[*role.Model]; !known {
				hash, err := con.localHash(ctx, *role.Model)
				if err != nil {
					return err
				}
				hashes[*role.Model] = hash
			}
			config.Hashes[role.Name] = hashes[*role.Model]
		}
		return nil
	}
}

// localHash identifies a model that is a file, a folder or an endpoint, since other weights may take its place.
// Any other name always means the same weights, and gives "".
func (con console) localHash(ctx context.Context, name string) (string, error) {
	if lm.IsEndpoint(name) {
		return endpointHash(ctx, name), nil
	}
	if _, notLocal := os.Stat(name); notLocal != nil {
		return "", nil
	}
	defer con.stderr.clear()
	return store.Hash(ctx, name, store.Options{Progress: con.stderr.transfer})
}

// defaultFolder is the task's name and a digest of all that defines the run.
func defaultFolder(config teach.Config, attempt int) (string, error) {
	var sources []string
	for _, source := range config.Task.Sources {
		sources = append(sources, source.SHA256)
	}
	identity, err := json.Marshal(struct {
		Settings teach.Settings
		Sources  []string
		Models   map[string]string
		Attempt  int
	}{config.Settings, sources, config.Hashes, attempt})
	digest := sha256.Sum256(identity)
	return filepath.Join(runsFolder, fmt.Sprintf("%s-%x", config.Task.Name, digest[:digestBytes])), err
}
