package nn

import "math"

// Heads is the shape of a model's attention.
type Heads struct {
	Layers, Size, Queries, KeyValues int
}

func (h Heads) group() int { return h.Queries / h.KeyValues }

func (h Heads) keyWidth() int { return h.Size * h.KeyValues }

// Attention is causal attention for the rows of one batch. It knows which earlier tokens each row
// sees, and where their keys and values are kept.
type Attention func(layer int, q, k, v Tensor) Tensor

// tileRows bounds the padding in a bucket.
const tileRows = 128

// tile is consecutive rows of a batch and the keys that they see, the last being their own.
// A key is a row of a table of keys, and of the matching table of values.
type tile struct {
	row, rows int
	keys      []int32
}

// gathered is attention as matrix products: each tile's keys are gathered from a table, and tiles
// are padded to one shape. A key/value head's query heads count as rows, so nothing is repeated.
type gathered struct {
	p       *Pass
	heads   Heads
	buckets []bucket
	// results says where each row's heads are among the buckets' results.
	results Tensor
}

// bucket is tiles that are computed together.
type bucket struct {
	rows, keys, tiles    int // padded
	queryIndex, keyIndex Tensor
	real                 Tensor // 0 for a row of padding
	softmax              func(scores Tensor) Tensor
}

func (p *Pass) newGathered(heads Heads, spans []tile) *gathered {
	var single, several []tile // apart, so that decoding is not padded to a prompt's length
	rows := 0
	for _, span := range spans {
		for first := 0; first < span.rows; first += tileRows {
			n := min(tileRows, span.rows-first)
			t := tile{span.row + first, n, span.keys[:len(span.keys)-span.rows+first+n]}
			if n == 1 {
				single = append(single, t)
			} else {
				several = append(several, t)
			}
		}
		rows += span.rows
	}
	a := &gathered{p: p, heads: heads}
	results, offset := make([]int32, rows*heads.KeyValues), 0
	for _, tiles := range [][]tile{single, several} {
		if len(tiles) > 0 {
			b := a.newBucket(tiles, results, offset)
			a.buckets, offset = append(a.buckets, b), offset+b.queryIndex.Len()
		}
	}
	a.results = p.Graph.Ints(results, len(results))
	return a
}

func (a *gathered) newBucket(tiles []tile, results []int32, offset int) bucket {
	g, h, b := a.p.Graph, a.heads, bucket{tiles: len(tiles)}
	for _, t := range tiles {
		b.rows, b.keys = max(b.rows, t.rows), max(b.keys, len(t.keys))
	}
	var queryIndex, keyIndex []int32
	var lastKeys, isReal []float32
	for _, t := range tiles {
		for head := range h.KeyValues {
			for i := range b.rows {
				at := (t.row+min(i, t.rows-1))*h.KeyValues + head
				if i < t.rows {
					results[at] = int32(offset + len(queryIndex))
				}
				queryIndex = append(queryIndex, int32(at))
			}
			for i := range b.keys {
				keyIndex = append(keyIndex, t.keys[min(i, len(t.keys)-1)]*int32(h.KeyValues)+int32(head))
			}
		}
		for query := range b.rows * h.group() {
			row := query / h.group()
			lastKeys = append(lastKeys, float32(len(t.keys)-t.rows+min(row, t.rows-1)))
			isReal = append(isReal, float32(min(max(t.rows-row, 0), 1)))
		}
	}
	b.queryIndex, b.keyIndex = g.Ints(queryIndex, len(queryIndex)), g.Ints(keyIndex, len(keyIndex))
	b.real = g.Floats(isReal, 1, b.rows*h.group(), 1, b.tiles)
	b.softmax = a.p.kernels.causalSoftmax(g.Floats(lastKeys, b.real.Shape()...), b.keys, a.scale())
	return b
}

func (a *gathered) scale() float64 { return 1 / math.Sqrt(float64(a.heads.Size)) }

// byWidth views x as rows of the given width.
func (a *gathered) byWidth(x Tensor, width int) Tensor {
	return a.p.Graph.Reshape(x, width, x.Len()/width)
}

// queries is [size, rows * group, heads, tiles].
func (a *gathered) queries(b bucket, q Tensor) Tensor {
	g, h := a.p.Graph, a.heads
	return g.Reshape(g.Gather(a.byWidth(q, h.Size*h.group()), b.queryIndex), h.Size, b.rows*h.group(), h.KeyValues, b.tiles)
}

// keys is [size, keys, heads, tiles], from a table of keys or of values.
func (a *gathered) keys(b bucket, table Tensor) Tensor {
	g, h := a.p.Graph, a.heads
	return g.Reshape(g.Gather(a.byWidth(table, h.Size), b.keyIndex), h.Size, b.keys, h.KeyValues, b.tiles)
}

// ungather undoes queries, given a tensor for each bucket.
func (a *gathered) ungather(parts []Tensor) Tensor {
	g, h := a.p.Graph, a.heads
	all := a.byWidth(parts[0], h.Size*h.group())
	for _, part := range parts[1:] {
		all = g.Concat(all, a.byWidth(part, h.Size*h.group()), 1)
	}
	return a.byWidth(g.Gather(all, a.results), h.Size*h.Queries)
}

func (a *gathered) forward(q, keys, values Tensor) Tensor {
	g, matMul := a.p.Graph, a.p.kernels.matMul
	var parts []Tensor
	for _, b := range a.buckets {
		weights := b.softmax(matMul(a.keys(b, keys), a.queries(b, q)))
		parts = append(parts, matMul(g.Transpose(a.keys(b, values)), weights))
	}
	return a.ungather(parts)
}

// backward computes the weights again: keeping them would take memory quadratic in a sequence's length.
func (a *gathered) backward(dy, q, keys, values Tensor) (dq, dKeys, dValues Tensor) {
	g, matMul := a.p.Graph, a.p.kernels.matMul
	addByKey := func(sum Tensor, b bucket, byQuery, weights Tensor) Tensor {
		part := a.byWidth(matMul(g.Transpose(byQuery), g.Transpose(weights)), a.heads.Size)
		part = g.Reshape(g.GatherBack(part, b.keyIndex, a.byWidth(keys, a.heads.Size)), keys.Shape()...)
		if sum.Exists() {
			return g.Add(sum, part)
		}
		return part
	}
	var parts []Tensor
	for _, b := range a.buckets {
		bq, bk, dOut := a.queries(b, q), a.keys(b, keys), g.Mul(a.queries(b, dy), b.real)
		weights := b.softmax(matMul(bk, bq))
		dScores := g.SoftmaxBack(matMul(a.keys(b, values), dOut), weights, a.scale())
		dKeys, dValues = addByKey(dKeys, b, bq, dScores), addByKey(dValues, b, dOut, weights)
		parts = append(parts, matMul(g.Transpose(bk), dScores))
	}
	return a.ungather(parts), dKeys, dValues
}
