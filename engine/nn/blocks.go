package nn

import "tipster/llama/ggml"

// This file is the stock form's ways of reading little from long rows of logits.

const (
	// fanIn is how many maxima one of the next level stands for.
	fanIn = ggml.MaxSort / ggml.MaxTopK
	// DrawnBlock is how many neighbouring tokens DrawBlock chooses.
	DrawnBlock = 128
)

// topK sorts only short rows: a long row's best k lie in the k blocks with the best maxima.
func (s stock) topK(x Tensor, k int) Tensor {
	g, rows := s.g, x.Dim(1)
	if x.Dim(0) <= ggml.MaxSort {
		return g.Copy(g.Columns(g.SortDescending(x), 0, k))
	}
	blocks := s.topK(g.BlockMax(x, fanIn), k)
	values := g.Reshape(gatherBlocks(g, x, blocks, fanIn), fanIn*k, rows)
	places := g.Add(g.Count(fanIn, k, rows), g.Reshape(g.Scale(g.Cast(blocks, ggml.F32), fanIn), 1, k, rows))
	return g.Cast(g.Reshape(pick(g, g.Reshape(places, fanIn*k, rows), s.topK(values, k)), k, rows), ggml.I32)
}

// gatherBlocks is [size, n, rows], for the blocks [n, rows] of x's rows.
func gatherBlocks(g *ggml.Graph, x, blocks Tensor, size int) Tensor {
	return g.Gather(g.Reshape(x, size, x.Dim(0)/size, x.Dim(1)), blocks)
}

// lessBest is each row less its largest element, and that element.
func (s stock) lessBest(x Tensor) (shifted, best Tensor) {
	best = s.g.Reshape(pick(s.g, x, s.topK(x, 1)), 1, x.Dim(1))
	return s.g.Sub(x, best), best
}

// DrawBlock chooses a block of each row of a stock head's logits: the one at which the running share
// of exp(logit * scale) passes the row's quantile. It returns the blocks' numbers and logits.
func (p *Pass) DrawBlock(logits Tensor, vocabulary int, scales, quantiles []float32) (blocks, values Tensor) {
	g, n, rows := p.Graph, logits.Dim(0)/DrawnBlock, logits.Dim(1)
	shifted, _ := stock{g}.lessBest(logits)
	weights := g.Exp(g.Mul(shifted, g.Floats(scales, 1, rows)))
	running := g.RunningSum(g.Reshape(g.SumRows(g.Reshape(weights, DrawnBlock, n*rows)), n, rows))
	goal := g.Mul(g.Copy(g.Columns(running, n-1, 1)), g.Floats(quantiles, 1, rows))
	passed := g.SumRows(g.Step(g.Scale(g.Sub(running, goal), -1)))
	blocks = g.Cast(g.Clamp(passed, 0, float64((vocabulary-1)/DrawnBlock)), ggml.I32)
	return blocks, gatherBlocks(g, logits, blocks, DrawnBlock)
}
