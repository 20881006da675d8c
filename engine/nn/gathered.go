package nn

import (
	"cmp"
	"math"
	"slices"

	"tipster/llama/ggml"
)

// gathered is attention in stock operations: each tile's keys are gathered from the tables, and tiles
// are padded to one shape. A key/value head's query heads count as rows, so nothing is repeated.
type gathered struct {
	g       *ggml.Graph
	heads   Heads
	buckets []bucket
	// results says where each row's heads are among the buckets' results.
	results Tensor
}

// bucket is tiles that are computed together.
type bucket struct {
	rows, keys, tiles    int // padded
	queryIndex, keyIndex Tensor
	mask                 Tensor
	real                 Tensor // 0 for a row of padding
}

func newGathered(g *ggml.Graph, heads Heads, tiles []tile) *gathered {
	var single, several []tile // apart, so that decoding is not padded to a prompt's length
	rows := 0
	for _, t := range tiles {
		if rows += t.rows; t.rows == 1 {
			single = append(single, t)
		} else {
			several = append(several, t)
		}
	}
	a := &gathered{g: g, heads: heads}
	results, offset := make([]int32, rows*heads.KeyValues), 0
	for _, tiles := range slices.Concat(splitByLength(single), splitByLength(several)) {
		if len(tiles) > 0 {
			b := a.newBucket(tiles, results, offset)
			a.buckets, offset = append(a.buckets, b), offset+b.queryIndex.Len()
		}
	}
	a.results = g.Ints(results, len(results))
	return a
}

// splitByLength makes the two groups that pad least, so that a few long contexts do not pad all the others.
func splitByLength(tiles []tile) [][]tile {
	slices.SortStableFunc(tiles, func(a, b tile) int { return cmp.Compare(len(a.keys), len(b.keys)) })
	split, saved := 0, 0
	for i, t := range tiles {
		if saving := (i + 1) * (len(tiles[len(tiles)-1].keys) - len(t.keys)); saving > saved {
			split, saved = i+1, saving
		}
	}
	return [][]tile{tiles[:split], tiles[split:]}
}

func (a *gathered) newBucket(tiles []tile, results []int32, offset int) bucket {
	g, h, b := a.g, a.heads, bucket{tiles: len(tiles)}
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
	queries := b.rows * h.group()
	b.queryIndex, b.keyIndex, b.real = g.Ints(queryIndex, len(queryIndex)), g.Ints(keyIndex, len(keyIndex)), g.Floats(isReal, 1, queries, 1, b.tiles)
	b.mask = g.Scale(g.Step(g.Sub(g.Count(b.keys, queries, 1, b.tiles), g.Floats(lastKeys, 1, queries, 1, b.tiles))), -1e30)
	return b
}

func (a *gathered) scale() float64 { return 1 / math.Sqrt(float64(a.heads.Size)) }

// byWidth views x as rows of the given width.
func (a *gathered) byWidth(x Tensor, width int) Tensor { return a.g.Reshape(x, width, x.Len()/width) }

// join is the elements of x and then of y, as a vector: CUDA joins no more than 65,535 rows.
func (a *gathered) join(x, y Tensor) Tensor {
	if !x.Exists() {
		return y
	}
	return a.g.Concat(a.g.Reshape(x, x.Len()), a.g.Reshape(y, y.Len()), 0)
}

// queries is [size, rows * group, heads, tiles].
func (a *gathered) queries(b bucket, q Tensor) Tensor {
	g, h := a.g, a.heads
	return g.Reshape(g.Gather(a.byWidth(q, h.Size*h.group()), b.queryIndex), h.Size, b.rows*h.group(), h.KeyValues, b.tiles)
}

// keys is [size, keys, heads, tiles], from a table of keys or of values.
func (a *gathered) keys(b bucket, table Tensor) Tensor {
	g, h := a.g, a.heads
	return g.Reshape(g.Gather(a.byWidth(table, h.Size), b.keyIndex), h.Size, b.keys, h.KeyValues, b.tiles)
}

// ungather undoes queries, given the buckets' results joined.
func (a *gathered) ungather(all Tensor) Tensor {
	h := a.heads
	return a.byWidth(a.g.Gather(a.byWidth(all, h.Size*h.group()), a.results), h.Size*h.Queries)
}

func (a *gathered) forward(q Tensor, prefix, own tables) Tensor {
	g, keys, values := a.g, a.join(prefix.keys, own.keys), a.join(prefix.values, own.values)
	var all Tensor
	for _, b := range a.buckets {
		weights := g.Softmax(g.MatMul(a.keys(b, keys), a.queries(b, q)), b.mask, a.scale())
		all = a.join(all, g.MatMul(g.Transpose(a.keys(b, values)), weights))
	}
	return a.ungather(all)
}

func (a *gathered) backward(dy, q Tensor, prefix, own tables) (dq Tensor, d tables) {
	g, keys, values := a.g, a.join(prefix.keys, own.keys), a.join(prefix.values, own.values)
	addByKey := func(sum Tensor, b bucket, byQuery, weights Tensor) Tensor {
		part := a.byWidth(g.MatMul(g.Transpose(byQuery), g.Transpose(weights)), a.heads.Size)
		part = a.byWidth(g.GatherBack(part, b.keyIndex, keys.Len()/a.heads.Size), a.heads.keyWidth())
		if sum.Exists() {
			return g.Add(sum, part)
		}
		return part
	}
	for _, b := range a.buckets {
		bq, bk, dOut := a.queries(b, q), a.keys(b, keys), g.Mul(a.queries(b, dy), b.real)
		weights := g.Softmax(g.MatMul(bk, bq), b.mask, a.scale())
		dScores := g.SoftmaxBack(g.MatMul(a.keys(b, values), dOut), weights, a.scale())
		d = tables{addByKey(d.keys, b, bq, dScores), addByKey(d.values, b, dOut, weights)}
		dq = a.join(dq, g.MatMul(g.Transpose(bk), dScores))
	}
	return a.ungather(dq), d
}
