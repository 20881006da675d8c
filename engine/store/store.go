// Package store turns the name of a model into a GGUF file on this machine, downloading,
// converting or merging it the first time.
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
	"tipster/engine/merge"
)

// Options says how a model is fetched.
type Options struct {
	Offline bool
	Threads int // of a merge; 0 is every core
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
	Path string
	// SHA256 identifies the weights, in hexadecimal. It is that of the file, unless the model is
	// tuned: then it is of the base's hash and the adapter's tensors.
	SHA256 string
	// Base is the model that this one was tuned from, by the name that found it, or else this one.
	Base merge.Base

	basePath, adapterPath string // if it is tuned
}

// Tuned reports whether the model is a base with an adapter merged in.
func (m Model) Tuned() bool { return m.adapterPath != "" }

const randomPrefix = "random:"

const kindsOfName = "a .gguf file, a Hugging Face folder, a hub name (owner/name), a tune run or random:SHAPE"

// Shapes lists what may follow "random:".
func Shapes() []string { return convert.Shapes() }

// Resolve finds a model by its name: a GGUF file, a Hugging Face folder, owner/name on the hub, a tune
// run or its adapter, or random:SHAPE. A path that exists comes before a hub name.
func Resolve(ctx context.Context, name string, opts Options) (Model, error) {
	m, adapter, err := ResolveWithAdapter(ctx, name, opts)
	adapter.Close()
	return m, err
}

// ResolveWithAdapter also gives the adapter that is merged into the model, if there is one, for the
// caller to close. It is the very one, even if its run has since saved another.
func ResolveWithAdapter(ctx context.Context, name string, opts Options) (Model, *merge.Adapter, error) {
	adapter, err := openAdapter(name)
	if err != nil {
		return Model{}, nil, err
	}
	if adapter == nil {
		m, err := resolveWhole(ctx, name, opts)
		return m, nil, err
	}
	m, err := fromAdapter(ctx, name, adapter, opts)
	if err != nil {
		adapter.Close()
		return Model{}, nil, err
	}
	return m, adapter, nil
}

// Hash is the SHA256 that Resolve would give. A tuned model's is read from its adapter, so that its
// base is not fetched and nothing is merged.
func Hash(ctx context.Context, name string, opts Options) (string, error) {
	adapter, err := openAdapter(name)
	if err != nil {
		return "", err
	}
	if adapter == nil {
		m, err := resolveWhole(ctx, name, opts)
		return m.SHA256, err
	}
	defer adapter.Close()
	return adapter.SHA256, nil
}

// resolveWhole finds a model that needs no merging.
func resolveWhole(ctx context.Context, name string, opts Options) (Model, error) {
	path, err := locate(ctx, name, opts)
	if err != nil {
		return Model{}, err
	}
	sum, err := checksum(ctx, path, opts.reporter("hashing "+name))
	if err != nil {
		return Model{}, err
	}
	if _, err := os.Stat(name); err == nil && !strings.HasPrefix(name, randomPrefix) {
		if name, err = filepath.Abs(name); err != nil {
			return Model{}, err
		}
	}
	m := Model{Path: path, SHA256: sum, Base: merge.Base{Name: name, SHA256: sum}}
	rememberName(m.Base)
	return m, nil
}

func locate(ctx context.Context, name string, opts Options) (string, error) {
	if shape, ok := strings.CutPrefix(name, randomPrefix); ok {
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
