package lora

import (
	"errors"
	"fmt"
	"io"

	"tipster/engine/gguf"
	"tipster/engine/nn"
	"tipster/engine/transformer"
	"tipster/llama/ggml"
)

// The suffixes of an adapter's tensors. The rows of B are in the order of the model's GGUF, so a
// llama model's q and k are already permuted as llama.cpp expects.
const suffixA, suffixB = ".weight.lora_a", ".weight.lora_b"

// Save writes the adapter as llama.cpp reads it.
func (a *Adapter) Save(path string) error {
	w := gguf.NewWriter()
	w.SetString("general.architecture", a.model.Architecture)
	w.SetString("general.type", "adapter")
	w.SetString("adapter.type", "lora")
	w.SetFloat32("adapter.lora.alpha", float32(a.alpha))
	weights := a.Weights()
	add := func(name string, offset, ins, outs int) {
		w.AddTensor(name, gguf.F32, []int{ins, outs}, func(out io.Writer) error {
			_, err := out.Write(ggml.Bytes(weights[offset : offset+ins*outs]))
			return err
		})
	}
	a.each(func(name string, l *nn.LoRA) {
		add(name+suffixA, l.Offset, l.Ins, l.Rank)
		add(name+suffixB, l.Offset+l.Ins*l.Rank, l.Rank, l.Outs)
	})
	return w.WriteFile(path)
}

// Load reads a GGUF adapter of the model.
func Load(model *transformer.Model, path string) (*Adapter, error) {
	file, err := gguf.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	a, err := read(model, file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; give a LoRA adapter that was trained on this model", path, err)
	}
	return a, nil
}

func read(model *transformer.Model, file *gguf.File) (*Adapter, error) {
	if kind, _ := file.String("adapter.type"); kind != "lora" || len(file.Tensors()) == 0 {
		return nil, errors.New("it is not a LoRA adapter")
	}
	if architecture, _ := file.String("general.architecture"); architecture != model.Architecture {
		return nil, fmt.Errorf("it is for architecture %q, and the model's is %q", architecture, model.Architecture)
	}
	if _, activated := file.Ints("adapter.alora.invocation_tokens"); activated {
		return nil, errors.New("it is an activated LoRA, which tipster does not compute")
	}
	alpha, _ := file.Float("adapter.lora.alpha")
	a, r := emptyAdapter(model, alpha), transformer.NewReader(file)
	var parts []*nn.Matrix
	for layer := range a.Layers {
		for p := range transformer.Projections {
			name := p.TensorName(layer)
			if rank := r.Rows(name + suffixA); rank > 0 {
				l := a.add(layer, p, rank)
				if alpha == 0 {
					l.Scale = 1 // as in llama.cpp
				}
				parts = append(parts, r.Matrix(name+suffixA, l.Ins, rank), r.Matrix(name+suffixB, rank, l.Outs))
			}
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	weights := make([]float32, 0, a.size)
	for _, part := range parts {
		values, err := part.Floats()
		if err != nil {
			return nil, err
		}
		weights = append(weights, values...)
	}
	if err := a.allocate(); err != nil {
		return nil, err
	}
	a.SetWeights(weights)
	return a, nil
}
