// Package merge keeps a tuned model as one LoRA adapter that names its base model, and adds such
// an adapter to the base's weights. It loads no model, and holds one matrix in memory at a time.
package merge

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"tipster/engine/gguf"
	"tipster/llama/ggml"
)

// The keys that a tuned adapter has besides llama.cpp's.
const (
	baseNameKey = "tipster.base.name"
	baseHashKey = "tipster.base.sha256"
	hashKey     = "tipster.tuned.sha256"
)

const (
	alphaKey         = "adapter.lora.alpha"
	suffixA, suffixB = ".lora_a", ".lora_b"
)

// ErrNoBase is given for an adapter that Stack did not write.
var ErrNoBase = errors.New("it names no base model")

// Base is the model that an adapter applies to.
type Base struct {
	Name   string // absolute, if it is a path
	SHA256 string // of its GGUF file
}

// Adapter is an open file. It stays readable when its path is removed, or replaced by rename.
type Adapter struct {
	Base Base
	// SHA256 identifies the tuned model. It covers the base's hash and the adapter's tensors, and not the base's name.
	SHA256 string

	file    *gguf.File
	updates []update
}

// update adds scale * B A to one matrix. A has rank rows of ins, and B has outs rows of rank.
type update struct {
	matrix          string
	ins, outs, rank int
	scale           float32
	a, b            gguf.Tensor
	file            *gguf.File
}

// Open reads an adapter that Stack wrote, and checks all of it against the hash that it holds.
func Open(path string) (*Adapter, error) {
	file, err := gguf.Open(path)
	if err != nil {
		return nil, err
	}
	a := &Adapter{file: file}
	if err := a.read(); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

func (a *Adapter) read() (err error) {
	if !a.file.Has(baseHashKey) {
		return ErrNoBase
	}
	a.Base.Name, _ = a.file.String(baseNameKey)
	a.Base.SHA256, _ = a.file.String(baseHashKey)
	if a.updates, err = readUpdates(a.file); err != nil {
		return damaged(err)
	}
	var stored []tensor
	for _, t := range a.file.Tensors() {
		stored = append(stored, copied(a.file, t))
	}
	if a.SHA256, err = identify(a.Base, stored); err != nil {
		return err
	}
	recorded, _ := a.file.String(hashKey)
	if alpha, _ := a.file.Float(alphaKey); recorded != a.SHA256 || alpha != 0 {
		return damaged(errors.New("its weights are not those that were saved"))
	}
	return nil
}

func damaged(cause error) error {
	return fmt.Errorf("the adapter is damaged: %w; copy it again, or tune again", cause)
}

// Path is where the file was opened.
func (a *Adapter) Path() string { return a.file.Path }

// Close releases the file. A nil Adapter is left alone.
func (a *Adapter) Close() {
	if a != nil {
		a.file.Close()
	}
}

func readUpdates(file *gguf.File) ([]update, error) {
	var updates []update
	alpha, _ := file.Float(alphaKey)
	for _, a := range file.Tensors() {
		matrix, isA := strings.CutSuffix(a.Name, suffixA)
		if !isA {
			continue
		}
		b, _ := file.Tensor(matrix + suffixB)
		if len(a.Shape) != 2 || len(b.Shape) != 2 || a.Shape[1] != b.Shape[0] || a.Type != gguf.F32 || b.Type != gguf.F32 {
			return nil, fmt.Errorf("its tensors for %s are not two F32 matrices of one rank", matrix)
		}
		u := update{matrix: matrix, ins: a.Shape[0], outs: b.Shape[1], rank: a.Shape[1], scale: 1, a: a, b: b, file: file}
		if alpha != 0 { // as in llama.cpp
			u.scale = float32(alpha / float64(u.rank))
		}
		updates = append(updates, u)
	}
	if len(updates) == 0 || 2*len(updates) != len(file.Tensors()) {
		return nil, errors.New("its tensors are not pairs of lora_a and lora_b")
	}
	return updates, nil
}

// floats reads u.a or u.b.
func (u update) floats(t gguf.Tensor) ([]float32, error) {
	values := make([]float32, t.Shape[0]*t.Shape[1])
	_, err := io.ReadFull(u.file.Data(t), ggml.Bytes(values))
	return values, err
}

// tensor is one that is yet to be written.
type tensor struct {
	name  string
	kind  gguf.Type
	shape []int
	write func(io.Writer) error
}

func copied(file *gguf.File, t gguf.Tensor) tensor {
	return tensor{t.Name, t.Type, t.Shape, func(out io.Writer) error {
		_, err := io.Copy(out, file.Data(t))
		return err
	}}
}

// identify must never change: stored adapters and runs hold what it gave.
func identify(base Base, tensors []tensor) (string, error) {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%q\n", base.SHA256) // a hash takes every write
	for _, t := range tensors {
		_, _ = fmt.Fprintf(sum, "%q %d\n", t.name, t.shape)
		if err := t.write(sum); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}
