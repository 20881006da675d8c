package nn

import (
	"slices"

	"tipster/llama/ggml"
)

// First is what a token gives at the start of a text: its keys and its values in each layer, and then
// its final state. They come of huge activations, and every later token leans on them, so int8 takes
// them from a pass in floating point.
type First [][]float32

// Firsts runs forward on so many texts of one token each. After the pass, read gives each text's.
func (p *Pass) Firsts(h Heads, texts int, forward func(Attention) (states Tensor)) (read func() []First) {
	attend := p.NewPrefix(h, 0).Branches(slices.Repeat([]int{1}, texts))
	var kept []Tensor
	states := forward(func(layer int, q, k, v Tensor) Tensor {
		kept = append(kept, p.Graph.Keep(k), p.Graph.Keep(v))
		return attend(layer, q, k, v)
	})
	kept = append(kept, p.Graph.Keep(states))
	return func() []First {
		firsts := make([]First, texts)
		for _, t := range kept {
			values := ggml.Read[float32](t)
			for i := range firsts {
				firsts[i] = append(firsts[i], values[i*t.Dim(0):][:t.Dim(0)])
			}
		}
		return firsts
	}
}

// WithFirsts is forward, with what firsts holds in place of some rows of the batch. Outputs are the
// rows whose states forward gives.
func (p *Pass) WithFirsts(firsts map[int32]First, outputs []int32, attend Attention, forward func(Attention) (states Tensor)) Tensor {
	replace := func(x Tensor, part int, rows []int32) Tensor {
		var places []int32
		var values []float32
		for row, first := range firsts {
			if place := slices.Index(rows, row); place >= 0 {
				places, values = append(places, int32(place)), append(values, first[part]...)
			}
		}
		if places == nil {
			return x
		}
		return p.Graph.Scatter(x, p.Graph.Ints(places, len(places)), p.Graph.Floats(values, x.Dim(0), len(places)))
	}
	layers := 0
	states := forward(func(layer int, q, k, v Tensor) Tensor {
		if layers++; len(firsts) > 0 {
			rows := AppendRange(nil, 0, k.Dim(1))
			k, v = replace(k, 2*layer, rows), replace(v, 2*layer+1, rows)
		}
		return attend(layer, q, k, v)
	})
	return replace(states, 2*layers, outputs)
}
