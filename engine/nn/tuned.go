package nn

import (
	"math"
	"sync"

	"tipster/llama/ggml"
)

// tuned is the kernels in our own CPU operations.
type tuned struct {
	ggml.Tuned
	g *ggml.Graph
	// The last input narrowed, since q, k and v share theirs, as do gate and up.
	input, narrowed Tensor
	format          ggml.Format
}

func (t *tuned) product(w form, x Tensor) Tensor {
	if x != t.input || w.packed.Format != t.format {
		t.input, t.format, t.narrowed = x, w.packed.Format, t.Narrow(x, w.packed)
	}
	return t.Product(w.packed, t.narrowed)
}

func (t *tuned) matMul(a, b Tensor) Tensor { return t.MatMul(a, b) }

func (t *tuned) norm(x, weight Tensor, eps float64) Tensor { return t.Norm(x, weight, eps) }

func (t *tuned) swiglu(gate, up Tensor) Tensor { return t.SwiGLU(gate, up) }

func (t *tuned) swigluBack(dy, gate, up Tensor) Tensor { return t.SwiGLUBack(dy, gate, up) }

func (t *tuned) rotation(r Rotary, positions []int32) Rotation {
	by := func(direction float64) func(Tensor) Tensor {
		angles := sync.OnceValue(func() Tensor { return t.g.Floats(r.angles(positions, direction), r.HeadSize, len(positions)) })
		return func(x Tensor) Tensor { return t.Rotate(x, angles(), r.Halves) }
	}
	return Rotation{apply: by(1), undo: by(-1)}
}

// angles has a row for each position: its pairs' cosines, then their sines.
func (r Rotary) angles(positions []int32, direction float64) []float32 {
	pairs := r.HeadSize / 2
	table := make([]float32, r.HeadSize*len(positions))
	for pair := range pairs {
		frequency := direction * math.Pow(r.Base, -float64(pair)/float64(pairs))
		if r.Divisors != nil {
			frequency /= float64(r.Divisors[pair])
		}
		for row, position := range positions {
			sin, cos := math.Sincos(float64(position) * frequency)
			table[row*r.HeadSize+pair], table[row*r.HeadSize+pairs+pair] = float32(cos), float32(sin)
		}
	}
	return table
}

func (t *tuned) training(heads Heads, tiles []tile) trainingAttention {
	var numbers, keys []int32
	longest := 0
	for _, tile := range tiles {
		numbers = append(numbers, int32(tile.row), int32(tile.rows), int32(len(keys)), int32(len(tile.keys)))
		keys, longest = append(keys, tile.keys...), max(longest, len(tile.keys))
	}
	list := t.g.Ints(keys, len(keys))
	return fused{t, list, t.PlanTraining(numbers, list, heads.Size, longest)}
}

// fused is the attention of training as one kernel each way.
type fused struct {
	t    *tuned
	keys Tensor
	plan ggml.TrainingPlan
}

func (f fused) forward(q Tensor, prefix, own tables) Tensor {
	return f.t.TrainAttend(q, own.keys, own.values, prefix.keys, prefix.values, f.plan)
}

func (f fused) backward(dy, q Tensor, prefix, own tables) (Tensor, tables) {
	dq, dKeys, dValues := f.t.TrainAttendBack(dy, q, own.keys, own.values, prefix.keys, prefix.values, f.plan)
	rows := prefix.rows() + own.rows()
	return dq, tables{f.t.g.GatherBack(dKeys, f.keys, rows), f.t.g.GatherBack(dValues, f.keys, rows)}
}

func (t *tuned) topK(logits Tensor, k int) Tensor { return t.TopK(logits, k) }

func (t *tuned) logSumExp(logits Tensor) Tensor { return t.LogSumExp(logits) }

func (t *tuned) policy(logits, reference, targets Tensor, scale float64) (Tensor, func(Tensor) Tensor) {
	terms := t.Policy(logits, reference, targets, scale)
	return terms, func(weights Tensor) Tensor { return t.PolicyBack(logits, reference, targets, terms, weights, scale) }
}
