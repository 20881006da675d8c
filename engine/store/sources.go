package store

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"tipster/engine/convert"
	"tipster/engine/hub"
)

const modelFile = "model.gguf"

func fromShape(ctx context.Context, shape string, opts Options) (string, error) {
	if err := convert.CheckShape(shape); err != nil {
		return "", err
	}
	return cached(ctx, filepath.Join("random", shape, modelFile), func(out string) error {
		return convert.Random(ctx, shape, out, opts.reporter("making random:"+shape))
	})
}

// fromHub asks the hub only once: later commits there do not change the model under a user's runs.
func fromHub(ctx context.Context, name string, opts Options) (string, error) {
	return cached(ctx, filepath.Join("hub", name, modelFile), func(out string) error {
		client, err := hub.FromEnvironment()
		if err != nil {
			return err
		}
		client.Offline = client.Offline || opts.Offline
		client.Progress = func(file string, done, total int64) { opts.reporter("downloading "+file)(done, total) }
		dir, err := client.Download(ctx, name, hub.Selection{Settings: convert.SettingsFiles(), Weights: convert.WeightFiles})
		if err != nil {
			return err
		}
		return convert.Folder(ctx, dir, out, opts.reporter("converting "+name))
	})
}

func fromFolder(ctx context.Context, dir string, opts Options) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	state, err := folderState(absolute)
	if err != nil {
		return "", err
	}
	return cached(ctx, filepath.Join("folders", key(absolute), key(state)+".gguf"), func(out string) error {
		return convert.Folder(ctx, dir, out, opts.reporter("converting "+dir))
	})
}

// folderState changes when any file that a conversion reads is changed, added or removed.
func folderState(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var state string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".safetensors" && !slices.Contains(convert.SettingsFiles(), entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(path); err == nil { // the conversion reports one that it cannot read
			state += fileState(path, info)
		}
	}
	return state, nil
}
