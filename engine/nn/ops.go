package nn

// Linear is w·x + bias. The bias is optional.
func (p *Pass) Linear(w *Matrix, bias, x Tensor) Tensor {
	y := p.product(w, p.forward(), x)
	if w.padding > 0 {
		y = hidePadding(p.Graph, y, w.padding)
	}
	if bias.Exists() {
		y = p.Graph.Add(y, bias)
	}
	return p.record(y, func(dy Tensor) { p.addGradient(x, p.LinearBack(w, dy)) }, x)
}

// LinearBack is the gradient of Linear's input.
func (p *Pass) LinearBack(w *Matrix, dy Tensor) Tensor { return p.product(w, Backward, dy) }

// LoRA is a low-rank change to a matrix. A [Ins, Rank] and then B [Rank, Outs] lie at Offset in
// Weights, a vector that holds the whole adapter.
type LoRA struct {
	Weights         Tensor
	Gradient        Tensor // laid out like Weights; only in training
	Offset          int
	Ins, Rank, Outs int
	Scale           float64
}

// Size is the number of weights in A and B.
func (l *LoRA) Size() int { return l.Rank * (l.Ins + l.Outs) }

func (l *LoRA) views(p *Pass, vector Tensor) (a, b Tensor) {
	g := p.Graph
	return g.Reshape(g.Slice(vector, l.Offset, l.Ins*l.Rank), l.Ins, l.Rank),
		g.Reshape(g.Slice(vector, l.Offset+l.Ins*l.Rank, l.Rank*l.Outs), l.Rank, l.Outs)
}

// LowRank is Scale·B·A·x.
func (p *Pass) LowRank(l *LoRA, x Tensor) Tensor {
	g, matMul := p.Graph, p.kernels.matMul
	a, b := l.views(p, l.Weights)
	low := g.Scale(matMul(a, x), l.Scale)
	p.tracked[a] = p.Recording
	return p.record(matMul(b, low), func(dy Tensor) {
		da, db := l.views(p, l.Gradient)
		dLow := g.Scale(matMul(g.Transpose(b), dy), l.Scale)
		g.AddTo(db, matMul(g.Transpose(low), g.Transpose(dy)))
		g.AddTo(da, matMul(g.Transpose(x), g.Transpose(dLow)))
		if p.tracked[x] {
			p.addGradient(x, matMul(g.Transpose(a), dLow))
		}
	}, a)
}

// Add is a + b.
func (p *Pass) Add(a, b Tensor) Tensor {
	return p.record(p.Graph.Add(a, b), func(dy Tensor) {
		p.addGradient(a, dy)
		p.addGradient(b, dy)
	}, a, b)
}

// Norm is RMS normalisation, of each row or of each head, whichever is as long as the weight.
func (p *Pass) Norm(x, weight Tensor, eps float64) Tensor {
	g := p.Graph
	split := func(t Tensor) Tensor { return g.Reshape(t, weight.Len(), t.Len()/weight.Len()) }
	return p.record(g.Reshape(p.kernels.norm(split(x), weight, eps), x.Shape()...), func(dy Tensor) {
		p.addGradient(x, g.Reshape(g.RMSNormBack(g.Mul(split(dy), weight), split(x), eps), x.Shape()...))
	}, x)
}

// SwiGLU is silu(gate) * up.
func (p *Pass) SwiGLU(gate, up Tensor) Tensor {
	return p.record(p.kernels.swiglu(gate, up), func(dy Tensor) {
		p.addGradient(gate, p.kernels.swigluBack(dy, gate, up))
		p.addGradient(up, p.kernels.swiglu(gate, dy))
	}, gate, up)
}

// Select is the rows of x at the given indices.
func (p *Pass) Select(x, rows Tensor) Tensor {
	return p.record(p.Graph.Gather(x, rows), func(dy Tensor) { p.addGradient(x, p.Graph.GatherBack(dy, rows, x.Dim(1))) }, x)
}

// Rotary is a model's rotary position embedding.
type Rotary struct {
	HeadSize int
	Base     float64
	Halves   bool      // element i pairs with i + HeadSize/2, not with its neighbour
	Divisors []float32 // of each pair's frequency; optional
}

// Rotation turns every head of each row by the row's position.
type Rotation struct{ apply, undo func(Tensor) Tensor }

// Rotation prepares for rows at the given positions. One serves every layer.
func (p *Pass) Rotation(r Rotary, positions []int32) Rotation {
	return p.kernels.rotation(r, positions)
}

// Rotate applies a Rotation.
func (p *Pass) Rotate(r Rotation, x Tensor) Tensor {
	return p.record(r.apply(x), func(dy Tensor) { p.addGradient(x, r.undo(dy)) }, x)
}
