package nn

import "tipster/llama/ggml"

// Prefix is the attention of training: tokens that are computed once, and branches that continue
// them in the same pass. The branches' gradients collect on the prefix's keys and values.
type Prefix struct {
	pass   *Pass
	heads  Heads
	tokens int
	layers []tables
}

// NewPrefix is for a prefix of the given length, which may be 0.
func (p *Pass) NewPrefix(h Heads, tokens int) *Prefix {
	return &Prefix{pass: p, heads: h, tokens: tokens, layers: make([]tables, h.Layers)}
}

// Attention is that of the prefix itself. It keeps the keys and values for Branches.
func (x *Prefix) Attention() Attention {
	attend := x.pass.NewPrefix(x.heads, 0).Branches([]int{x.tokens})
	return func(layer int, q, k, v Tensor) Tensor {
		x.layers[layer] = tables{k, v}
		return attend(layer, q, k, v)
	}
}

// KnownPrefix is the keys and the values of each layer of a Prefix, in the host's memory.
type KnownPrefix [][2][]float32

// Keep must follow the prefix's own Attention. After the pass, read gives what Recall takes.
func (x *Prefix) Keep() (read func() KnownPrefix) {
	for _, t := range x.layers {
		x.pass.Graph.Keep(t.keys)
		x.pass.Graph.Keep(t.values)
	}
	return func() (known KnownPrefix) {
		for _, t := range x.layers {
			known = append(known, [2][]float32{ggml.Read[float32](t.keys), ggml.Read[float32](t.values)})
		}
		return known
	}
}

// Recall stands in for computing the prefix. No gradient goes back through it.
func (x *Prefix) Recall(known KnownPrefix) {
	g, width := x.pass.Graph, x.heads.keyWidth()
	for layer, t := range known {
		x.layers[layer] = tables{g.Floats(t[0], width, x.tokens), g.Floats(t[1], width, x.tokens)}
	}
}

// Branches is the attention of a batch of sequences of the given lengths, each following the prefix.
func (x *Prefix) Branches(lengths []int) Attention {
	var tiles []tile
	rows := 0
	for _, n := range lengths {
		tiles, rows = appendTiles(tiles, rows, n, AppendRange(AppendRange(nil, 0, x.tokens), x.tokens+rows, n)), rows+n
	}
	p := x.pass
	attention := p.kernels.training(x.heads, tiles)
	share := func(d, prefix, own Tensor) {
		if p.tracked[prefix] {
			p.addGradient(prefix, p.Graph.Copy(p.Graph.Rows(d, 0, x.tokens))) // a view would hold on to all of d
		}
		p.addGradient(own, p.Graph.Rows(d, x.tokens, rows))
	}
	return func(layer int, q, k, v Tensor) Tensor {
		prefix := x.layers[layer]
		return p.record(attention.forward(q, prefix, tables{k, v}), func(dy Tensor) {
			dq, d := attention.backward(dy, q, prefix, tables{k, v})
			p.addGradient(q, dq)
			share(d.keys, prefix.keys, k)
			share(d.values, prefix.values, v)
		}, q, k, v)
	}
}

// AppendRange appends n consecutive indices.
func AppendRange(to []int32, first, n int) []int32 {
	for i := range n {
		to = append(to, int32(first+i))
	}
	return to
}
