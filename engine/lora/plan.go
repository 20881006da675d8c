package lora

import (
	"tipster/engine/nn"
	"tipster/engine/transformer"
)

// plan bounds a step's memory, whatever its size.
type plan struct {
	rows      int // of a micro-batch, unless one sequence has more
	logitRows int // of a chunk of its logits
}

var cpuPlan = plan{rows: 256, logitRows: 128}

// gpuPlan is the largest that fits in so many spare bytes, for a prefix and a longest branch of the
// given lengths. If none does it is the smallest, and the device has the last word.
func gpuPlan(c transformer.Config, rank, prefix, longest, spare int) plan {
	p := plan{rows: 1024, logitRows: 256}
	for p.logitRows > 16 && p.bytes(c, rank, prefix, longest) > spare {
		p = plan{p.rows / 2, p.logitRows / 2}
	}
	return p
}

// bytes bounds the stock form's workspace.
func (p plan) bytes(c transformer.Config, rank, prefix, longest int) int {
	tokens := prefix + max(p.rows, longest)
	kept := tokens * c.Heads.Layers * (3*c.FeedForward + 7*c.Widest() + int(transformer.Projections)*rank) // for going back
	passing := tokens * (6*c.FeedForward + 4*c.Heads.Queries*min(tokens, nn.BandRows) + 2*tokens)          // one layer's, and masks
	return 4 * (kept + passing + 8*p.logitRows*c.Vocabulary)
}
