// Package store turns the name of a model into a GGUF file on this machine, downloading and
// converting it the first time.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tipster/engine/convert"
	"tipster/engine/gguf"
	"tipster/engine/hub"
)

// Options says how a model is fetched.
type Options struct {
	Offline bool
	// Progress, if set, is told of each slow step, such as "downloading model.safetensors", in bytes.
	Progress func(what string, done, total int64)
}

func (o Options) reporter(what string) func(done, total int64) {
	return func(done, total int64) {
		if o.Progress != nil {
			o.Progress(what, done, total)
		}
	}
}

// Model is a GGUF file that holds a whole model.
type Model struct {
	Path   string
	SHA256 string // of the file, in hexadecimal
}

const kindsOfName = "a .gguf file, a Hugging Face folder, a hub name (owner/name) or random:SHAPE"

// Shapes lists what may follow "random:".
func Shapes() []string { return convert.Shapes() }

// Resolve finds a model by its name: a GGUF file, a Hugging Face folder, owner/name on the hub, or
// random:SHAPE. A path that exists comes before a hub name.
func Resolve(ctx context.Context, name string, opts Options) (Model, error) {
	path, err := locate(ctx, name, opts)
	if err != nil {
		return Model{}, err
	}
	sum, err := checksum(ctx, path, opts.reporter("hashing "+name))
	if err != nil {
		return Model{}, err
	}
	return Model{Path: path, SHA256: sum}, nil
}

func locate(ctx context.Context, name string, opts Options) (string, error) {
	if shape, ok := strings.CutPrefix(name, "random:"); ok {
		return fromShape(ctx, shape, opts)
	}
	switch info, err := os.Stat(name); {
	case name == "":
		return "", errors.New("no model is named; give " + kindsOfName)
	case strings.HasPrefix(name, "http://"), strings.HasPrefix(name, "https://"):
		return "", errors.New("a web address or an endpoint cannot be used as a model; give " + kindsOfName)
	case err == nil && info.IsDir():
		return fromFolder(ctx, name, opts)
	case err == nil:
		return name, checkModel(name)
	case hub.IsName(name) && !namesAFile(name):
		return fromHub(ctx, name, opts)
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %w; check the path, or give %s", name, fs.ErrNotExist, kindsOfName)
	default:
		return "", err
	}
}

// namesAFile tells models/foo.gguf from a hub name, which may hold dots too.
func namesAFile(name string) bool {
	return slices.Contains([]string{".gguf", ".safetensors", ".bin", ".json", ".pt"}, strings.ToLower(filepath.Ext(name)))
}

// checkModel refuses a damaged GGUF, and a sound one that holds something else.
func checkModel(path string) error {
	file, err := gguf.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	kind, _ := file.String("general.type")
	architecture, _ := file.String("general.architecture")
	switch {
	case kind == "adapter":
		return fmt.Errorf("%s is an adapter, not a model; give the model that it was trained on, and this file as generate's --adapter", path)
	case kind != "" && kind != "model":
		return fmt.Errorf("%s has general.type %q, so it is not a language model; give the model's own .gguf file", path, kind)
	case architecture == "" || len(file.Tensors()) == 0:
		return fmt.Errorf("%s names no architecture or holds no weights; give the model's own .gguf file", path)
	}
	return nil
}
