package lora

import (
	"context"
	"fmt"
	"slices"

	"tipster/engine/nn"
	"tipster/engine/paging"
	"tipster/lm"
)

const batchesOfAGraph = 16 // which share one pass over the prefix

// Measure returns the terms of every reply token.
func (t *Trainer) Measure(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	return t.run(ctx, sequences, temperature, false)
}

// Accumulate is Measure that also adds to the gradient. If it fails midway, the gradient is cleared.
func (t *Trainer) Accumulate(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	return t.run(ctx, sequences, temperature, true)
}

// update is one call. What follows the prompts' common prefix in a sequence is its branch.
type update struct {
	*Trainer
	plan
	sequences   []lm.Sequence
	temperature float64
	learning    bool
	prefix      []int32
	terms       [][]lm.Terms
}

func (t *Trainer) run(ctx context.Context, sequences []lm.Sequence, temperature float64, learning bool) ([][]lm.Terms, error) {
	u := &update{Trainer: t, sequences: sequences, temperature: temperature, learning: learning, terms: make([][]lm.Terms, len(sequences))}
	if err := u.check(); err != nil || len(sequences) == 0 {
		return nil, err
	}
	if err := u.compute(ctx); err != nil {
		if learning {
			t.gradient.Zero()
		}
		return nil, err
	}
	return u.terms, nil
}

func (u *update) check() error {
	if err := lm.CheckTemperature(u.temperature); err != nil {
		return err
	}
	unknown := func(token int32) bool { return token < 0 || int(token) >= u.model.Vocabulary }
	for i, s := range u.sequences {
		var err error
		switch {
		case len(s.Prompt) == 0 || len(s.Reply) == 0:
			err = fmt.Errorf("it has %d prompt and %d reply tokens, and needs one of each", len(s.Prompt), len(s.Reply))
		case len(s.Prompt)+len(s.Reply) > u.model.Context:
			err = fmt.Errorf("its %d tokens are past the model's context of %d", len(s.Prompt)+len(s.Reply), u.model.Context)
		case slices.ContainsFunc(s.Prompt, unknown) || slices.ContainsFunc(s.Reply, unknown):
			err = fmt.Errorf("it has a token outside the model's vocabulary of %d", u.model.Vocabulary)
		case u.learning && len(s.Weights) != len(s.Reply):
			err = fmt.Errorf("it has %d weights for %d reply tokens", len(s.Weights), len(s.Reply))
		default:
			continue
		}
		return &lm.RequestError{Index: i, Err: err}
	}
	return nil
}

func (u *update) compute(ctx context.Context) error {
	if err := u.model.Prepare(ctx, nn.Training); err != nil {
		return err
	}
	if u.learning {
		if err := u.model.Prepare(ctx, nn.Backward); err != nil {
			return err
		}
	}
	if len(u.sequences) > 1 {
		u.prefix = u.sequences[0].Prompt
		for _, s := range u.sequences { // a prompt's last token predicts the reply, so it belongs to the branch
			u.prefix = u.prefix[:paging.CommonPrefix(u.prefix, s.Prompt[:len(s.Prompt)-1])]
		}
	}
	if u.plan = cpuPlan; u.model.Backend.Device.GPU {
		defer u.model.Backend.Device.ReleaseWorkspace() // generating sizes itself to the memory that is free
		u.plan = u.fit()
	}
	order := u.longestFirst()
	if halves, even := u.halve(order); even {
		return u.runSideBySide(ctx, halves)
	}
	return u.runAll(ctx, worker{u.model.Backend, u.Layers}, order)
}

func (u *update) runAll(ctx context.Context, w worker, members []int) error {
	for batches := range slices.Chunk(u.microBatches(members), batchesOfAGraph) {
		if err := u.runGraph(ctx, w, batches); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) fit() plan {
	rank, longest := 0, 0
	u.each(func(_ string, l *nn.LoRA) { rank = max(rank, l.Rank) })
	for i := range u.sequences {
		longest = max(longest, u.length(i))
	}
	return gpuPlan(u.model.Config, rank, len(u.prefix), longest, int(u.model.Backend.Device.Spare()))
}

// branch is the tokens that a sequence feeds after the prefix.
func (u *update) branch(i int) []int32 {
	s := u.sequences[i]
	return slices.Concat(s.Prompt[len(u.prefix):], s.Reply[:len(s.Reply)-1])
}

func (u *update) length(i int) int {
	return len(u.sequences[i].Prompt) - len(u.prefix) + len(u.sequences[i].Reply) - 1
}

func (u *update) longestFirst() []int {
	order := make([]int, len(u.sequences))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return u.length(b) - u.length(a) })
	return order
}

// microBatches groups neighbours, which are of like length.
func (u *update) microBatches(members []int) (batches [][]int) {
	rows := u.rows
	for _, i := range members {
		if rows += u.length(i); rows > u.rows {
			batches, rows = append(batches, nil), u.length(i)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], i)
	}
	return batches
}
