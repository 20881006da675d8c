package nn

import (
	"slices"

	"tipster/llama/ggml"
)

// First is the keys and values of a token at the start of a text, by layer. Every later token leans
// on them, and they come of huge activations, so int8 takes them from a pass in floating point.
type First []struct{ Keys, Values []float32 }

// Firsts is the attention of so many texts of one token each. After the pass, read gives their keys and values.
func (p *Pass) Firsts(h Heads, texts int) (_ Attention, read func() []First) {
	lengths := slices.Repeat([]int{1}, texts)
	attend, kept := p.NewPrefix(h, 0).Branches(lengths), make([]tables, h.Layers)
	return func(layer int, q, k, v Tensor) Tensor {
			kept[layer] = tables{p.Graph.Keep(k), p.Graph.Keep(v)}
			return attend(layer, q, k, v)
		}, func() []First {
			firsts, width := make([]First, texts), h.keyWidth()
			for i := range firsts {
				firsts[i] = make(First, h.Layers)
			}
			for layer, t := range kept {
				keys, values := ggml.Read[float32](t.keys), ggml.Read[float32](t.values)
				for i, first := range firsts {
					first[layer].Keys, first[layer].Values = keys[i*width:][:width], values[i*width:][:width]
				}
			}
			return firsts
		}
}

// WithFirsts is attend, with the keys and values of some rows replaced.
func (p *Pass) WithFirsts(attend Attention, rows []int32, firsts []First) Attention {
	if len(rows) == 0 {
		return attend
	}
	g := p.Graph
	places := g.Ints(rows, len(rows))
	return func(layer int, q, k, v Tensor) Tensor {
		var keys, values []float32
		for _, first := range firsts {
			keys, values = append(keys, first[layer].Keys...), append(values, first[layer].Values...)
		}
		return attend(layer, q, g.Scatter(k, places, g.Floats(keys, k.Dim(0), len(rows))), g.Scatter(v, places, g.Floats(values, v.Dim(0), len(rows))))
	}
}
