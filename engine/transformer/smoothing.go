package transformer

import (
	"context"
	"math"
	"slices"

	"tipster/engine/nn"
	"tipster/llama/ggml"
)

// Smoothing has, for each matrix, a factor for each input. Activations are multiplied by it and
// weights divided, so that the two share the few large channels that would set int8's step for all.
type Smoothing [][]float32

// MeasureSmoothing takes it from the activations on a text, but for the first token's. It needs no Prepare.
func (m *Model) MeasureSmoothing(ctx context.Context, tokens []int32) (Smoothing, error) {
	p := m.Backend.NewPass(nn.Stored, m.Tensors())
	defer p.Graph.Close()
	g, ofInput, ofMatrix := p.Graph, map[nn.Tensor]nn.Tensor{}, map[*nn.Matrix]nn.Tensor{}
	p.Observe = func(w *nn.Matrix, x nn.Tensor) {
		if !ofInput[x].Exists() {
			later := g.Rows(x, 1, x.Dim(1)-1)
			ofInput[x] = g.Keep(g.SumRows(g.Copy(g.Transpose(g.Mul(later, later)))))
		}
		ofMatrix[w] = ofInput[x]
	}
	rows := nn.AppendRange(nil, 0, len(tokens))
	states := m.Forward(p, Batch{Tokens: tokens, Positions: rows, Outputs: rows, Attention: p.NewPrefix(m.Heads, len(tokens)).Attention()}, nil)
	p.Observe(m.head, states)
	if err := g.Compute(ctx); err != nil {
		return nil, err
	}
	var smoothing Smoothing
	for _, w := range m.matrices() {
		smoothing = append(smoothing, factors(ggml.Read[float32](ofMatrix[w])))
	}
	return smoothing, nil
}

// factors takes the square root of each channel's size, to the weights. The floor keeps a channel
// that this text left quiet from being blown up in another.
func factors(squares []float32) []float32 {
	const floor = 0.1 // of the median
	median := float64(slices.Sorted(slices.Values(squares))[len(squares)/2])
	for i, square := range squares {
		if squares[i] = float32(math.Pow(float64(square)/median+floor, -0.25)); !(squares[i] > 0) {
			squares[i] = 1
		}
	}
	return squares
}

// Smooth must come before Prepare.
func (m *Model) Smooth(smoothing Smoothing) {
	for i, w := range m.matrices()[:len(smoothing)] {
		w.Smoothing = smoothing[i]
	}
}
