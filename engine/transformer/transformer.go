// Package transformer is the decoder of the llama, qwen2 and qwen3 families, written once.
// Generation and training differ only in the Attention that they hand to Forward.
package transformer

import (
	"context"

	"tipster/engine/nn"
	"tipster/llama/ggml"
)

// Model is a transformer's frozen weights on a device.
type Model struct {
	Config
	Backend   *nn.Backend
	embedding nn.Tensor
	layers    []layer
	norm      nn.Tensor
	head      *nn.Matrix
	headRows  nn.Tensor // in int8: the head as it is stored
	buffers   []*ggml.Buffer
}

type layer struct {
	attentionNorm, mlpNorm nn.Tensor
	queryNorm, keyNorm     nn.Tensor // optional
	weights                [Projections]*nn.Matrix
	biases                 [Projections]nn.Tensor // optional
}

// Projection is one of a layer's matrices.
type Projection int

// The projections, and their number.
const (
	Q Projection = iota
	K
	V
	O
	Gate
	Up
	Down
	Projections
)

// Adapter has, for each layer, the LoRA of each projection or nil. The nil Adapter changes nothing.
type Adapter [][Projections]*nn.LoRA

// Batch is the input of one forward pass.
type Batch struct {
	Tokens, Positions []int32
	Outputs           []int32 // the rows whose final state is wanted; at least one
	Attention         nn.Attention
}

// Forward returns the final state of each of the batch's outputs.
func (m *Model) Forward(p *nn.Pass, batch Batch, adapter Adapter) nn.Tensor {
	rotation := p.Rotation(m.Rotary, batch.Positions)
	x := p.Graph.Gather(m.embedding, p.Graph.Ints(batch.Tokens, len(batch.Tokens)))
	for i, l := range m.layers {
		project := func(which Projection, x nn.Tensor) nn.Tensor {
			y := p.Linear(l.weights[which], l.biases[which], x)
			if adapter != nil && adapter[i][which] != nil {
				y = p.Add(y, p.LowRank(adapter[i][which], x))
			}
			return y
		}

		h := p.Norm(x, l.attentionNorm, m.Epsilon)
		q, k, v := project(Q, h), project(K, h), project(V, h)
		if l.queryNorm.Exists() {
			q, k = p.Norm(q, l.queryNorm, m.Epsilon), p.Norm(k, l.keyNorm, m.Epsilon)
		}
		h = batch.Attention(i, p.Rotate(rotation, q), p.Rotate(rotation, k), v)
		if i == len(m.layers)-1 { // nothing reads the other rows from here on
			outputs := p.Graph.Ints(batch.Outputs, len(batch.Outputs))
			x, h = p.Select(x, outputs), p.Select(h, outputs)
		}
		x = p.Add(x, project(O, h))

		h = p.Norm(x, l.mlpNorm, m.Epsilon)
		x = p.Add(x, project(Down, p.SwiGLU(project(Gate, h), project(Up, h))))
	}
	return p.Norm(x, m.norm, m.Epsilon)
}

// Firsts computes each token as the start of a text, on the weights as they are stored. It needs no Prepare.
func (m *Model) Firsts(ctx context.Context, tokens []int32, adapter Adapter) ([]nn.First, error) {
	p := m.Backend.NewPass(nn.Stored, m.Tensors())
	defer p.Graph.Close()
	read := p.Firsts(m.Heads, len(tokens), func(attention nn.Attention) nn.Tensor {
		return m.Forward(p, Batch{Tokens: tokens, Positions: make([]int32, len(tokens)), Outputs: nn.AppendRange(nil, 0, len(tokens)), Attention: attention}, adapter)
	})
	if err := p.Graph.Compute(ctx); err != nil {
		return nil, err
	}
	return read(), nil
}

// Logits turns final states into a row of logits each, which the stock form pads past Vocabulary. It is never recorded.
func (m *Model) Logits(p *nn.Pass, states nn.Tensor, first, rows int) nn.Tensor {
	states = p.Graph.Rows(states, first, rows)
	return p.Sharpen(p.Linear(m.head, nn.Tensor{}, states), states, m.headRows)
}

// LogitsBack is the gradient of the states that Logits read.
func (m *Model) LogitsBack(p *nn.Pass, dLogits nn.Tensor) nn.Tensor {
	return p.LinearBack(m.head, dLogits)
}

// Tensors bounds the tensors that one Forward adds to a graph. Its gradient adds at most three times as many.
func (m *Model) Tensors() int { return 64 + 320*len(m.layers) }
