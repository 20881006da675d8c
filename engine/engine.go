// Package engine keeps language models in memory, and generates, scores and trains with them.
// It knows nothing of tasks or prompts. A Model is safe for concurrent use: calls take turns.
package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"tipster/engine/chat"
	"tipster/engine/gguf"
	"tipster/engine/lora"
	"tipster/engine/merge"
	"tipster/engine/nn"
	"tipster/engine/scheduler"
	"tipster/engine/store"
	"tipster/engine/transformer"
	"tipster/llama"
	"tipster/llama/ggml"
)

// Options say where and how a model runs. The zero value is the best that the machine has.
type Options struct {
	Device    string // auto, cpu, cuda, a name that System lists, or cpu-stock: a GPU's graph on the CPU. With -libllama after it, libllama runs the model
	Threads   int    // 0 is every core
	Precision string // auto, int8, bf16 or f32
	Offline   bool
	Progress  func(what string, done, total int64) // of downloading and converting
}

// Model is a handle to a resident model. It is an lm.Generator, lm.Scorer, lm.Checker and lm.Trainable,
// though only some can be trained: see CanTrain.
type Model struct {
	*resident
	adapters []*lora.Adapter
	closed   bool
	options  Options
	base     merge.Base
	merged   *merge.Adapter // what makes these weights of the base's, if they are tuned
}

// resident is a model in memory, shared by every handle to the same weights and placement.
type resident struct {
	key       residentKey
	handles   int
	file      *gguf.File
	tokenizer *chat.Tokenizer
	device    *ggml.Device
	context   int
	// Exactly one of these is set.
	weights  *transformer.Model
	libllama *libllamaModel

	calibration calibration // if the weights are in int8

	busy   *sync.Mutex
	cache  *nn.Cache
	memory *scheduler.Memory // of the cache

	promptTokens, computedTokens, generatedTokens atomic.Int64
}

// gpuBusy has all the models on GPUs take turns, since each call sizes itself to the memory that is free.
var gpuBusy sync.Mutex

type residentKey struct {
	sha256    string
	placement placement
}

var residents = struct {
	sync.Mutex
	byKey map[residentKey]*resident
}{byKey: map[residentKey]*resident{}}

// Open loads a GGUF file, a Hugging Face folder, a hub name, a tune run or random:SHAPE. Opening
// the same weights again shares the first copy.
func Open(ctx context.Context, name string, opts Options) (*Model, error) {
	where, err := place(opts)
	if err != nil {
		return nil, err
	}
	if err := trust(ctx, where, opts); err != nil {
		return nil, err
	}
	return openAt(ctx, name, where, opts)
}

func openAt(ctx context.Context, name string, where placement, opts Options) (*Model, error) {
	stored, merged, err := store.ResolveWithAdapter(ctx, name, store.Options{Offline: opts.Offline, Threads: where.threads, Progress: opts.Progress})
	if err != nil {
		return nil, err
	}
	r, err := hold(ctx, name, stored, where)
	if err != nil {
		merged.Close()
		return nil, err
	}
	return &Model{resident: r, options: opts, base: stored.Base, merged: merged}, nil
}

// hold counts one more handle to a model, which it loads for the first.
func hold(ctx context.Context, name string, stored store.Model, where placement) (_ *resident, err error) {
	residents.Lock()
	defer residents.Unlock()
	key := residentKey{stored.SHA256, where}
	r := residents.byKey[key]
	if r == nil {
		r = &resident{key: key, busy: new(sync.Mutex)}
		if where.device.GPU {
			r.busy = &gpuBusy
			r.busy.Lock()
			defer r.busy.Unlock()
		}
		if r.file, err = gguf.Open(stored.Path); err != nil {
			return nil, err
		}
		if err := r.load(ctx); err != nil {
			r.free()
			return nil, fmt.Errorf("model %s: %w", name, err)
		}
		residents.byKey[key] = r
	}
	r.handles++
	return r, nil
}

// load prefers the graph runner, and leaves to libllama what that does not compute.
func (r *resident) load(ctx context.Context) (err error) {
	if err := llama.CheckWritesText(r.file); err != nil {
		return err
	}
	if r.tokenizer, err = chat.Open(r.file); err != nil {
		return err
	}
	where := r.key.placement
	if r.device, err = where.device.Open(where.threads); err != nil {
		return err
	}
	if where.libllama {
		return r.loadLibllama(ctx, "the device's name ends in "+LibllamaSuffix)
	}
	err = r.loadGraph(ctx)
	if other, ok := errors.AsType[*transformer.UnsupportedError](err); ok {
		return r.loadLibllama(ctx, other.Reason)
	}
	return err
}

func (r *resident) loadGraph(ctx context.Context) error {
	config, err := transformer.ReadConfig(r.file)
	if err != nil {
		return err
	}
	config.Vocabulary, r.context = r.tokenizer.Size(), config.Context
	where := r.key.placement
	format := where.format
	if where.checkInt8 || format == ggml.FormatInt8 {
		c, err := r.calibrated(ctx, config)
		if err != nil {
			return err
		}
		if !where.checkInt8 || c.faithful() {
			format, r.calibration = ggml.FormatInt8, c
		}
	}
	r.weights, err = r.loadWeights(ctx, config, format, r.calibration.Smoothing)
	return err
}

func (r *resident) loadWeights(ctx context.Context, config transformer.Config, format ggml.Format, smoothing transformer.Smoothing) (*transformer.Model, error) {
	weights, err := transformer.Load(r.file, config, &nn.Backend{Device: r.device, Tuned: r.key.placement.tuned, Format: format})
	if err != nil {
		return nil, err
	}
	weights.Smooth(smoothing)
	if err := weights.Prepare(ctx, nn.Generating); err != nil {
		weights.Close()
		return nil, err
	}
	return weights, nil
}

// Close ends the handle, and frees the model if it was the last.
func (m *Model) Close() {
	residents.Lock()
	defer residents.Unlock()
	if m.closed {
		return
	}
	m.closed = true
	m.merged.Close()
	for _, adapter := range m.adapters {
		adapter.Close()
	}
	if m.handles--; m.handles == 0 {
		delete(residents.byKey, m.key)
		m.free()
	}
}

func (r *resident) free() {
	r.cache.Close()
	if r.weights != nil {
		r.weights.Close()
	}
	if r.libllama != nil {
		r.libllama.Close()
	}
	if r.device != nil {
		r.device.Close()
	}
	if r.tokenizer != nil {
		r.tokenizer.Close()
	}
	r.file.Close()
}
