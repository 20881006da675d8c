// Package lora makes, trains, saves and loads low-rank adapters of a transformer.
package lora

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"tipster/engine/nn"
	"tipster/engine/transformer"
	"tipster/llama/ggml"
	"tipster/lm"
)

// MaxRank is the largest rank of a new adapter.
const MaxRank = 1024

// Adapter is LoRA weights on a model's device, all in one vector.
type Adapter struct {
	Layers  transformer.Adapter
	model   *transformer.Model
	alpha   float64
	size    int
	buffer  *ggml.Buffer
	weights nn.Tensor
}

func emptyAdapter(model *transformer.Model, alpha float64) *Adapter {
	return &Adapter{Layers: make(transformer.Adapter, model.Heads.Layers), model: model, alpha: alpha}
}

func (a *Adapter) add(layer int, p transformer.Projection, rank int) *nn.LoRA {
	l := &nn.LoRA{Offset: a.size, Rank: rank, Scale: a.alpha / float64(rank)}
	l.Ins, l.Outs = a.model.Shape(p)
	a.Layers[layer][p], a.size = l, a.size+l.Size()
	return l
}

func (a *Adapter) each(visit func(name string, l *nn.LoRA)) {
	for i, layer := range a.Layers {
		for p, l := range layer {
			if l != nil {
				visit(transformer.Projection(p).TensorName(i), l)
			}
		}
	}
}

func (a *Adapter) allocate() error {
	a.buffer = a.model.Backend.Device.NewBuffer(1)
	a.weights = a.buffer.Tensor(ggml.F32, a.size)
	if err := a.buffer.Allocate("the adapter"); err != nil {
		a.Close()
		return err
	}
	a.each(func(_ string, l *nn.LoRA) { l.Weights = a.weights })
	return nil
}

// New returns an adapter that changes nothing yet: B is zero, and A uniform within 1/sqrt(inputs), as in PEFT.
func New(model *transformer.Model, spec lm.LoRA) (*Adapter, error) {
	if spec.Rank < 1 || spec.Rank > MaxRank || !(spec.Alpha > 0) || len(spec.Targets) == 0 {
		return nil, fmt.Errorf("a LoRA needs a rank from 1 to %d, a positive alpha and a target, not %d, %v and %v", MaxRank, spec.Rank, spec.Alpha, spec.Targets)
	}
	var names []string
	for p := range transformer.Projections {
		names = append(names, p.String())
	}
	for _, target := range spec.Targets {
		if !slices.Contains(names, target) {
			return nil, fmt.Errorf("LoRA target %q is none of %v", target, names)
		}
	}
	a := emptyAdapter(model, spec.Alpha)
	for layer := range a.Layers {
		for p := range transformer.Projections {
			if slices.Contains(spec.Targets, p.String()) {
				a.add(layer, p, spec.Rank)
			}
		}
	}
	if err := a.allocate(); err != nil {
		return nil, err
	}
	random, weights := rand.New(rand.NewPCG(spec.Seed, 0)), make([]float32, a.size)
	a.each(func(_ string, l *nn.LoRA) {
		bound := float32(1 / math.Sqrt(float64(l.Ins)))
		for i := range l.Ins * l.Rank {
			weights[l.Offset+i] = (2*random.Float32() - 1) * bound
		}
	})
	a.SetWeights(weights)
	return a, nil
}

// Weights returns a copy of them all.
func (a *Adapter) Weights() []float32 { return ggml.Read[float32](a.weights) }

// SetWeights takes what Weights returns.
func (a *Adapter) SetWeights(weights []float32) { a.weights.Write(0, ggml.Bytes(weights)) }

// Close frees the weights.
func (a *Adapter) Close() { a.buffer.Close() }
