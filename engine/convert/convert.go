// Package convert makes GGUF models that llama.cpp loads: from a Hugging Face folder, or with random
// weights. It streams the weights, so its memory does not grow with the model.
//
// A model that the GGUF would not compute as transformers does is refused, never approximated.
package convert

import (
	"context"
	"fmt"
	"io"
	"os"

	"tipster/engine/gguf"
)

// Progress is told how many bytes of weights have been written. It may be nil.
type Progress func(done, total int64)

// Folder converts the Hugging Face model in dir, and replaces the file out by rename.
func Folder(ctx context.Context, dir, out string, progress Progress) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var files []string
	for _, entry := range entries {
		files = append(files, entry.Name())
	}
	source, err := readFolder(dir, files)
	if err != nil {
		return err
	}
	weights, err := openCheckpoint(dir, source.weightFiles)
	if err != nil {
		return err
	}
	defer weights.close()

	c := source.config
	if c.TiedHead {
		if c.TiedHead, err = weights.dropTiedHead(); err != nil {
			return err
		}
	}
	if err := weights.check(c.parameters()); err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	return model{
		config:     c,
		vocabulary: source.vocabulary,
		typeOf:     func(p parameter) gguf.Type { return floatTypes[weights.tensors[p.source].Dtype] },
		fill:       func(w io.Writer, p parameter) error { return c.copyParameter(w, p, weights.tensors[p.source]) },
	}.write(ctx, out, progress)
}

// model is all that goes into a GGUF, wherever it comes from.
type model struct {
	config     config
	vocabulary vocabulary
	typeOf     func(parameter) gguf.Type
	fill       func(io.Writer, parameter) error
}

func (m model) write(ctx context.Context, path string, progress Progress) error {
	w := gguf.NewWriter()
	parameters := m.config.parameters()
	m.config.describe(w, m.typeOf(parameters[0]))
	m.vocabulary.describe(w)
	m.config.rope.addDivisors(w, m.config.HeadSize)
	var done, total int64
	for _, p := range parameters {
		elements := p.storedAs(m.typeOf(p))
		size := elements.RowSize(p.shape[0] * p.rows())
		total += size
		w.AddTensor(p.name, elements, p.shape, func(out io.Writer) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := m.fill(out, p); err != nil {
				return err
			}
			if done += size; progress != nil {
				progress(done, total)
			}
			return nil
		})
	}
	return w.WriteFile(path)
}
