package lora

import (
	"context"
	"fmt"
	"math"
	"slices"

	"tipster/engine/nn"
	"tipster/engine/paging"
	"tipster/engine/transformer"
	"tipster/llama/ggml"
	"tipster/lm"
)

// Rows of a micro-batch and of a chunk of its logits. They bound a step's memory, whatever its size.
const (
	cpuBatchRows, gpuBatchRows = 256, 1024
	logitRows                  = 128
	tensorsOfAChunk            = 96
)

// Measure returns the terms of every reply token.
func (t *Trainer) Measure(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	return t.run(ctx, sequences, temperature, false)
}

// Accumulate is Measure that also adds to the gradient. If it fails midway, the gradient is cleared.
func (t *Trainer) Accumulate(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	return t.run(ctx, sequences, temperature, true)
}

// update is one call. The prompts' common prefix is its trunk, and the rest of each sequence a branch.
type update struct {
	*Trainer
	sequences         []lm.Sequence
	temperature       float64
	learning          bool
	prefix            []int32
	policy, reference *nn.Trunk
	terms             [][]lm.Terms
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
	if !(u.temperature > 0) || math.IsInf(u.temperature, 0) {
		return fmt.Errorf("training needs a temperature above 0, not %v", u.temperature)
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

func (u *update) compute(ctx context.Context) (err error) {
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
	for _, trunk := range []**nn.Trunk{&u.policy, &u.reference} {
		if *trunk, err = u.model.Backend.NewTrunk(u.model.Heads, len(u.prefix)); err != nil {
			return err
		}
		defer (*trunk).Close()
	}

	if err := u.runPrefix(ctx, false); err != nil {
		return err
	}
	for _, members := range u.microBatches() {
		if err := u.runBranches(ctx, members); err != nil {
			return err
		}
	}
	if u.learning {
		return u.runPrefix(ctx, true)
	}
	return nil
}

// branch is the tokens that a sequence feeds after the prefix.
func (u *update) branch(i int) []int32 {
	s := u.sequences[i]
	return slices.Concat(s.Prompt[len(u.prefix):], s.Reply[:len(s.Reply)-1])
}

// microBatches groups sequences of like length, so that attention pads little.
func (u *update) microBatches() [][]int {
	limit := cpuBatchRows
	if u.model.Backend.Device.GPU {
		limit = gpuBatchRows
	}
	order, lengths := make([]int, len(u.sequences)), make([]int, len(u.sequences))
	for i := range order {
		order[i], lengths[i] = i, len(u.branch(i))
	}
	slices.SortStableFunc(order, func(a, b int) int { return lengths[b] - lengths[a] })
	var batches [][]int
	rows := limit
	for _, i := range order {
		if rows += lengths[i]; rows > limit {
			batches, rows = append(batches, nil), lengths[i]
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], i)
	}
	return batches
}

// runPrefix fills both trunks, or, going back, carries the branches' gradients through the policy's.
func (u *update) runPrefix(ctx context.Context, back bool) error {
	if len(u.prefix) == 0 {
		return nil
	}
	p := u.model.Backend.NewPass(nn.Training, 4*u.model.Tensors())
	defer p.Graph.Close()
	batch := transformer.Batch{Tokens: u.prefix, Positions: nn.AppendRange(nil, 0, len(u.prefix)), Outputs: []int32{0}}
	if !back {
		batch.Attention = u.reference.Prefix(p)
		u.model.Forward(p, batch, nil)
	}
	batch.Attention, p.Recording = u.policy.Prefix(p), back
	states := u.model.Forward(p, batch, u.Layers)
	if back {
		p.Backward(states, p.Graph.Floats(make([]float32, states.Len()), states.Shape()...))
	}
	return p.Graph.Compute(ctx)
}

func (u *update) runBranches(ctx context.Context, members []int) error {
	var batch transformer.Batch
	var lengths []int
	var targets []int32
	var weights []float32
	for _, i := range members {
		s, tokens := u.sequences[i], u.branch(i)
		batch.Tokens, lengths, targets = append(batch.Tokens, tokens...), append(lengths, len(tokens)), append(targets, s.Reply...)
		batch.Positions = nn.AppendRange(batch.Positions, len(u.prefix), len(tokens))
		batch.Outputs = nn.AppendRange(batch.Outputs, len(batch.Tokens)-len(s.Reply), len(s.Reply))
		for _, w := range s.Weights {
			weights = append(weights, float32(w.Logprob), float32(w.Entropy), float32(w.KL))
		}
	}

	p := u.model.Backend.NewPass(nn.Training, 5*u.model.Tensors()+tensorsOfAChunk*(len(targets)/logitRows+1))
	g := p.Graph
	defer g.Close()
	batch.Attention = u.reference.Branches(p, lengths)
	reference := u.model.Forward(p, batch, nil)
	batch.Attention, p.Recording = u.policy.Branches(p, lengths), u.learning
	states := u.model.Forward(p, batch, u.Layers)

	var terms, dStates nn.Tensor
	for first := 0; first < len(targets); first += logitRows {
		n := min(logitRows, len(targets)-first)
		chunk, back := p.Policy(u.model.Logits(p, states, first, n), u.model.Logits(p, reference, first, n), g.Ints(targets[first:first+n], 1, n), u.temperature)
		terms = appendRows(g, terms, chunk)
		if u.learning {
			dStates = appendRows(g, dStates, u.model.LogitsBack(p, back(g.Floats(weights[3*first:3*(first+n)], 3, n))))
		}
	}
	g.Keep(terms)
	if u.learning {
		p.Backward(states, dStates)
	}
	if err := g.Compute(ctx); err != nil {
		return err
	}

	values := ggml.Read[float32](terms)
	for _, i := range members {
		for range u.sequences[i].Reply {
			u.terms[i] = append(u.terms[i], lm.Terms{Logprob: float64(values[0]), Entropy: float64(values[1]), KL: float64(values[2])})
			values = values[terms.Dim(0):]
		}
	}
	return nil
}

func appendRows(g *ggml.Graph, all, more nn.Tensor) nn.Tensor {
	if !all.Exists() {
		return more
	}
	return g.Concat(all, more, 1)
}
