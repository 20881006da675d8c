package nn

import "tipster/llama/ggml"

// stock is the kernels in ggml's own operations.
type stock struct{ g *ggml.Graph }

func (s stock) product(w form, x Tensor) Tensor { return s.g.MatMul(w.plain, x) }

func (s stock) matMul(a, b Tensor) Tensor { return s.g.MatMul(a, b) }

func (s stock) norm(x, weight Tensor, eps float64) Tensor {
	return s.g.Mul(s.g.RMSNorm(x, eps), weight)
}

func (s stock) swiglu(gate, up Tensor) Tensor { return s.g.SwiGLU(gate, up) }

func (s stock) swigluBack(dy, gate, up Tensor) Tensor { return s.g.SiLUBack(s.g.Mul(dy, up), gate) }

func (s stock) rotation(r Rotary, positions []int32) Rotation {
	g := s.g
	at, settings := g.Ints(positions, len(positions)), ggml.Rotary{Base: r.Base, Halves: r.Halves}
	if r.Divisors != nil {
		settings.Divisors = g.Floats(r.Divisors, len(r.Divisors))
	}
	byHead := func(rope func(x, positions Tensor, r ggml.Rotary) Tensor) func(Tensor) Tensor {
		return func(x Tensor) Tensor {
			return g.Reshape(rope(g.Reshape(x, r.HeadSize, x.Dim(0)/r.HeadSize, x.Dim(1)), at, settings), x.Shape()...)
		}
	}
	return Rotation{apply: byHead(g.Rope), undo: byHead(g.RopeBack)}
}

func (s stock) training(heads Heads, tiles []tile) trainingAttention {
	return newBanded(s.g, heads, tiles)
}

func (s stock) logSumExp(logits Tensor) Tensor {
	shifted, best := s.lessBest(logits)
	return s.g.Add(s.g.Log(s.g.SumRows(s.g.Exp(shifted))), best)
}

func (s stock) policy(logits, reference, targets Tensor, scale float64) (Tensor, func(Tensor) Tensor) {
	g, rows := s.g, logits.Dim(1)
	logSoftmax := func(z Tensor) Tensor {
		z = g.Scale(z, scale)
		return g.Sub(z, s.logSumExp(z))
	}
	logp := logSoftmax(logits)
	p, logRatio := g.Exp(logp), g.Sub(logp, logSoftmax(reference))
	entropy, kl := g.Scale(g.SumRows(g.Mul(p, logp)), -1), g.SumRows(g.Mul(p, logRatio))
	terms := g.Concat(g.Concat(g.Reshape(pick(g, logp, targets), 1, rows), entropy, 0), kl, 0)

	return terms, func(weights Tensor) Tensor {
		weights = g.Scale(weights, scale)
		weight := func(term int) Tensor { return g.Copy(g.Columns(weights, term, 1)) }
		factor := g.Sub(g.Mul(g.Sub(logRatio, kl), weight(2)), g.Mul(g.Add(logp, entropy), weight(1)))
		dz := g.Mul(p, g.Sub(factor, weight(0)))
		atTarget := g.Add(pick(g, dz, targets), g.Reshape(weight(0), 1, 1, rows))
		return g.Reshape(g.Scatter(elementRows(g, dz), targets, atTarget), logits.Shape()...)
	}
}
