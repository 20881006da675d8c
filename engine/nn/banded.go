package nn

import (
	"math"
	"slices"

	"tipster/llama/ggml"
)

// BandRows is how many rows the stock attention of training takes at a time, which keeps the
// memory of their scores linear in a sequence's length.
const BandRows = 512

// banded is the attention of training in stock operations. Flash attention has no gradient, so each
// band of rows is multiplied by every key up to its end, and a mask hides those of other sequences.
// A key/value head's query heads count as rows, so nothing is repeated.
type banded struct {
	g     *ggml.Graph
	heads Heads
	bands []band
}

type band struct {
	row, rows, keys int
	mask            Tensor
}

func newBanded(g *ggml.Graph, heads Heads, tiles []tile) *banded {
	prefix := len(tiles[0].keys) - tiles[0].rows
	var starts, ends []float32 // by row, the first and the last key of its own sequence
	for _, t := range tiles {
		for i := range t.rows {
			starts, ends = append(starts, float32(t.keys[prefix])), append(ends, float32(prefix+t.row+i))
		}
	}
	a := &banded{g: g, heads: heads}
	for row := 0; row < len(ends); row += BandRows {
		b := band{row: row, rows: min(BandRows, len(ends)-row)}
		b.keys = prefix + row + b.rows
		past := func(bounds []float32, by float32) Tensor { // 1 for the keys past each row's bound
			return g.Step(g.Sub(g.Count(b.keys, b.rows), g.Sub(g.Floats(bounds, 1, len(bounds)), g.Floats([]float32{by}, 1))))
		}
		others := g.Sub(past([]float32{float32(prefix)}, 1), past(starts[row:][:b.rows], 1))
		b.mask = g.Scale(g.Add(others, past(ends[row:][:b.rows], 0)), impossible)
		a.bands = append(a.bands, b)
	}
	return a
}

func (a *banded) scale() float64 { return 1 / math.Sqrt(float64(a.heads.Size)) }

// byHead turns some rows of queries, keys or values into a matrix for each key/value head.
func (a *banded) byHead(x Tensor, first, rows int) Tensor {
	g, h := a.g, a.heads
	x = g.Copy(g.SwapMiddle(g.Reshape(g.Rows(x, first, rows), h.Size, x.Dim(0)/h.Size, rows)))
	return g.Reshape(x, h.Size, x.Len()/h.keyWidth(), h.KeyValues)
}

// byRow undoes byHead.
func (a *banded) byRow(x Tensor, rows int) Tensor {
	g, width := a.g, x.Len()/rows
	return g.Reshape(g.Copy(g.SwapMiddle(g.Reshape(x, a.heads.Size, rows, width/a.heads.Size))), width, rows)
}

func (a *banded) weights(b band, q, keys Tensor) Tensor {
	g, scores := a.g, a.g.MatMul(keys, q)
	return g.Reshape(g.Softmax(g.Reshape(scores, b.keys, b.rows, a.heads.Queries), b.mask, a.scale()), scores.Shape()...)
}

func (a *banded) forward(q Tensor, prefix, own tables) (y Tensor) {
	g, keys, values := a.g, a.g.Stack(prefix.keys, own.keys), a.g.Stack(prefix.values, own.values)
	for _, b := range a.bands {
		weights := a.weights(b, a.byHead(q, b.row, b.rows), a.byHead(keys, 0, b.keys))
		y = g.Stack(y, a.byRow(g.MatMul(g.Transpose(a.byHead(values, 0, b.keys)), weights), b.rows))
	}
	return y
}

func (a *banded) backward(dy, q Tensor, prefix, own tables) (dq Tensor, d tables) {
	g, keys, values := a.g, a.g.Stack(prefix.keys, own.keys), a.g.Stack(prefix.values, own.values)
	addByKey := func(sum Tensor, b band, byQuery, weights Tensor) Tensor {
		part := a.byRow(g.MatMul(g.Transpose(byQuery), g.Transpose(weights)), b.keys)
		if !sum.Exists() {
			return part
		}
		return g.Stack(g.Add(g.Rows(sum, 0, b.keys), part), g.Rows(sum, b.keys, sum.Dim(1)-b.keys))
	}
	for _, b := range slices.Backward(a.bands) { // the last sees every key
		bq, bk, dOut := a.byHead(q, b.row, b.rows), a.byHead(keys, 0, b.keys), a.byHead(dy, b.row, b.rows)
		weights := a.weights(b, bq, bk)
		dScores := g.SoftmaxBack(g.MatMul(a.byHead(values, 0, b.keys), dOut), weights, a.scale())
		d = tables{addByKey(d.keys, b, bq, dScores), addByKey(d.values, b, dOut, weights)}
		dq = g.Stack(a.byRow(g.MatMul(g.Transpose(bk), dScores), b.rows), dq)
	}
	return dq, d
}
