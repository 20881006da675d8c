package nn

import "tipster/llama/ggml"

// Trunk is the attention of training: a prefix that is computed once, and branches that continue it.
// It keeps the prefix's keys and values for the branches, and collects their gradients, which a
// last recorded pass over the prefix carries on to the weights.
type Trunk struct {
	Tokens int // may be 0
	heads  Heads
	buffer *ggml.Buffer
	layers []trunkLayer
}

type trunkLayer struct{ keys, values, dKeys, dValues Tensor }

// NewTrunk allocates one for a prefix of the given length.
func (b *Backend) NewTrunk(h Heads, tokens int) (*Trunk, error) {
	t := &Trunk{Tokens: tokens, heads: h}
	if tokens == 0 {
		return t, nil
	}
	t.buffer = b.Device.NewBuffer(4 * h.Layers)
	table := func() Tensor { return t.buffer.Tensor(ggml.F32, h.keyWidth(), tokens) }
	for range h.Layers {
		t.layers = append(t.layers, trunkLayer{table(), table(), table(), table()})
	}
	if err := t.buffer.Allocate("the shared prompt"); err != nil {
		t.Close()
		return nil, err
	}
	for _, l := range t.layers {
		l.dKeys.Zero()
		l.dValues.Zero()
	}
	return t, nil
}

// Close frees the trunk.
func (t *Trunk) Close() { t.buffer.Close() }

// Prefix is the attention of a batch that is the prefix itself.
func (t *Trunk) Prefix(p *Pass) Attention {
	g, attention := p.Graph, p.newGathered(t.heads, []tile{{0, t.Tokens, AppendRange(nil, 0, t.Tokens)}})
	return func(layer int, q, k, v Tensor) Tensor {
		l := t.layers[layer]
		g.CopyTo(l.keys, k)
		g.CopyTo(l.values, v)
		return p.record(attention.forward(q, k, v), func(dy Tensor) {
			dq, dk, dv := attention.backward(dy, q, k, v)
			p.addGradient(q, dq)
			p.addGradient(k, g.Add(dk, l.dKeys))
			p.addGradient(v, g.Add(dv, l.dValues))
		}, q, k, v)
	}
}

// Branches is the attention of a batch of sequences of the given lengths, each following the prefix.
func (t *Trunk) Branches(p *Pass, lengths []int) Attention {
	var tiles []tile
	rows := 0
	for _, n := range lengths {
		tiles, rows = append(tiles, tile{rows, n, AppendRange(AppendRange(nil, 0, t.Tokens), t.Tokens+rows, n)}), rows+n
	}
	g, attention := p.Graph, p.newGathered(t.heads, tiles)
	return func(layer int, q, k, v Tensor) Tensor {
		tables := func() (keys, values Tensor) {
			if t.Tokens == 0 {
				return k, v
			}
			return g.Concat(t.layers[layer].keys, k, 1), g.Concat(t.layers[layer].values, v, 1)
		}
		keys, values := tables()
		return p.record(attention.forward(q, keys, values), func(dy Tensor) {
			keys, values := tables() // made again, so that no layer holds a copy of the prefix meanwhile
			dq, dKeys, dValues := attention.backward(dy, q, keys, values)
			if t.Tokens > 0 {
				g.AddTo(t.layers[layer].dKeys, g.Rows(dKeys, 0, t.Tokens))
				g.AddTo(t.layers[layer].dValues, g.Rows(dValues, 0, t.Tokens))
			}
			p.addGradient(q, dq)
			p.addGradient(k, g.Rows(dKeys, t.Tokens, rows))
			p.addGradient(v, g.Rows(dValues, t.Tokens, rows))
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
