package engine

import (
	"fmt"

	"tipster/engine/nn"
	"tipster/engine/scheduler"
	"tipster/engine/transformer"
	"tipster/llama/ggml"
)

// demand is what a call asks of the stock form.
type demand struct {
	jobs      int
	tokens    int  // of the longest job, with its longest reply
	wholeRows bool // some job reads all of its logits
}

func demandOf(jobs []scheduler.Job) demand {
	d := demand{jobs: len(jobs)}
	for _, job := range jobs {
		d.tokens, d.wholeRows = max(d.tokens, job.Tokens()), d.wholeRows || job.Want().All
	}
	return d
}

// plan is the sizes at which the stock form runs a call.
type plan struct {
	lanes           int // each with a part of the jobs, and the sizes below
	rows, logitRows int // of a batch, and of a chunk of its logits
	jobs, length    int // running at once, and the tokens of a slot
}

// slots includes the Packer's own.
func (p plan) slots() int { return p.jobs + 1 }

// gpuPlan has two lanes if each can still fill the device. The host then samples for one while the other computes.
func gpuPlan(c transformer.Config, cellBytes int, d demand, most scheduler.Limits, spare int) (plan, error) {
	half := d
	half.jobs = (d.jobs + 1) / 2
	if p, err := lanePlan(c, cellBytes, half, most, spare/2); err == nil && p.jobs > most.Jobs/4 {
		p.lanes = 2
		return p, nil
	}
	return lanePlan(c, cellBytes, d, most, spare)
}

// lanePlan fits a call into so many spare bytes: at most a quarter go to a batch, and the rest to slots.
func lanePlan(c transformer.Config, cellBytes int, d demand, most scheduler.Limits, spare int) (plan, error) {
	const (
		fewestRows = 32
		mostPairs  = 1 << 29 // of a row and a key, which keeps a mask within 32 bits
	)
	p := plan{lanes: 1, length: (d.tokens + ggml.KeyMultiple - 1) / ggml.KeyMultiple * ggml.KeyMultiple}
	slotBytes := p.length * (cellBytes + ggml.MaskRows(c.Heads.Queries/c.Heads.KeyValues)*maskBytes + copyBytes)
	if d.wholeRows {
		slotBytes += 4 * c.Vocabulary
	}
	for p.rows = most.Rows; ; p.rows /= 2 {
		p.logitRows = max(1, min(p.rows/4, d.jobs, spare/slotBytes))
		if p.rows <= fewestRows || p.batchBytes(c, cellBytes) <= spare/4 && p.rows*p.length <= mostPairs {
			break
		}
	}
	p.jobs = min(d.jobs, most.Jobs, p.rows, ggml.MaxGrid/c.Heads.Queries, (spare-p.batchBytes(c, cellBytes))/slotBytes-1)
	if p.jobs < 1 {
		return p, fmt.Errorf("a prompt and reply of up to %d tokens would take %.2f GB, and the device has %.2f GB to spare; shorten them or free some memory",
			d.tokens, float64(2*slotBytes+p.batchBytes(c, cellBytes))/1e9, float64(spare)/1e9)
	}
	return p, nil
}

const (
	maskBytes = 4 + 2 // of an element, as it is built and as it is kept
	copyBytes = 4 + 4 // of a copied cell's indices
)

// batchBytes bounds the part of a batch's workspace that does not grow with the slots.
func (p plan) batchBytes(c transformer.Config, cellBytes int) int {
	// cuBLAS takes scratch copies of a product's operands: the fourth of the wide rows, and a matrix.
	activations := 4 * (p.rows*(4*c.FeedForward+10*c.Widest()) + c.FeedForward*c.Width)
	masks := 2 * p.rows * p.length * maskBytes // rows are padded to at most twice as many
	copies := (nn.CopiedCells + p.rows) * 2 * cellBytes / c.Heads.Layers
	logits := 4 * p.logitRows * c.Vocabulary * 5 / 2
	return activations + masks + copies + logits
}
