package cli

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tipster/engine/store"
	"tipster/policy"
	"tipster/teach"
)

const (
	runsFolder  = "runs"
	digestBytes = 4
)

// findRun settles config.Out without loading a model. It returns the result there if the run is
// finished, and an error if the folder cannot take it.
func (con console) findRun(ctx context.Context, config *teach.Config) (*teach.Result, error) {
	named := config.Out != ""
	look := func() (result *teach.Result, err error) {
		if !named {
			if config.Out, err = defaultFolder(*config); err != nil {
				return nil, err
			}
		}
		return teach.Stored(*config)
	}
	// The first look finds what is wrong before any weights are read.
	if _, err := look(); err != nil {
		return nil, err
	}
	if err := con.identifier()(ctx, config); err != nil {
		return nil, err
	}
	result, err := look()
	if result == nil && err == nil && !named {
		result = findRenamed(config)
	}
	return result, err
}

// findRenamed looks for the finished run among the task's other default folders. A release that adds
// a setting changes every digest.
func findRenamed(config *teach.Config) *teach.Result {
	entries, _ := os.ReadDir(runsFolder) // with no folder there are no runs
	for _, entry := range entries {
		other := *config
		other.Out = filepath.Join(runsFolder, entry.Name())
		if digest, ok := strings.CutPrefix(entry.Name(), config.Task.Name+"-"); !ok || len(digest) != 2*digestBytes {
			continue
		}
		if result, _ := teach.Stored(other); result != nil { // an error says that it is another run
			config.Out = other.Out
			return result
		}
	}
	return nil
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

// localHash identifies a model that is a file or a folder, since other weights may take its path.
// Any other name always means the same weights, and gives "".
func (con console) localHash(ctx context.Context, name string) (string, error) {
	if _, err := os.Stat(name); err != nil {
		return "", nil
	}
	defer con.stderr.clear()
	model, err := store.Resolve(ctx, name, store.Options{Progress: con.stderr.transfer})
	return model.SHA256, err
}

// defaultFolder is the task's name and a digest of all that defines the run, so the same command
// finds its run again and another command never does.
func defaultFolder(config teach.Config) (string, error) {
	settings := config.Settings
	settings.Device, settings.Threads, settings.Offline = "", 0, false
	settings.Data, settings.Val, settings.Test = "", "", ""
	if settings.PromptFile != "" {
		prompt, err := policy.ReadPrompt(settings.PromptFile)
		if err != nil {
			return "", err
		}
		settings.PromptFile = prompt.ID()
	}
	var sources []string
	for _, source := range config.Task.Sources {
		sources = append(sources, source.SHA256)
	}
	identity, err := json.Marshal(struct {
		Settings teach.Settings
		Sources  []string
		Models   map[string]string
	}{settings, sources, config.Hashes})
	digest := sha256.Sum256(identity)
	return filepath.Join(runsFolder, fmt.Sprintf("%s-%x", config.Task.Name, digest[:digestBytes])), err
}
