package nn

import "tipster/llama/ggml"

// TopK is the k best tokens of each row, in no order.
func (p *Pass) TopK(logits Tensor, k int) Tensor { return p.kernels.topK(logits, k) }

// sharpened is how many of a row's best logits are computed again, where int8 gave them.
const sharpened = 32

// Sharpen makes the logits that matter exact, from the states and the head's rows, if it has those.
func (p *Pass) Sharpen(logits, states, head Tensor) Tensor {
	if !head.Exists() || p.forward() != Generating {
		return logits
	}
	return p.Graph.Tuned().Recompute(logits, p.TopK(logits, min(sharpened, logits.Dim(0))), states, head)
}

// LogSumExp is that of each row.
func (p *Pass) LogSumExp(logits Tensor) Tensor { return p.kernels.logSumExp(logits) }

// Pick is the logits of the tokens [n, rows].
func (p *Pass) Pick(logits, tokens Tensor) Tensor { return pick(p.Graph, logits, tokens) }

func pick(g *ggml.Graph, logits, tokens Tensor) Tensor {
	return g.Gather(elementRows(g, logits), tokens)
}

// elementRows makes each element a row, so that Gather and Scatter can reach single ones.
func elementRows(g *ggml.Graph, x Tensor) Tensor { return g.Reshape(x, 1, x.Dim(0), x.Dim(1)) }

// Policy gives, first in each row of terms, the log-probability of the row's target [1, rows], its
// entropy and its KL from the reference's row. back turns a weight for each of those, [3, rows],
// into the gradient of the logits.
func (p *Pass) Policy(logits, reference, targets Tensor, temperature float64) (terms Tensor, back func(weights Tensor) Tensor) {
	return p.kernels.policy(logits, reference, targets, 1/temperature)
}
