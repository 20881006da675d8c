package lora

import (
	"context"
	"fmt"
	"slices"

	"tipster/engine/nn"
	"tipster/engine/paging"
	"tipster/engine/transformer"
	"tipster/llama/ggml"
	"tipster/lm"
)

const (
	batchesOfAGraph = 16 // which share one pass over the prefix
	tensorsOfAChunk = 300
	tensorsOfABand  = 128 // of one layer's attention: both models forward, and back
)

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
	for batches := range slices.Chunk(u.microBatches(), batchesOfAGraph) {
		if err := u.runGraph(ctx, batches); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) fit() plan {
	rank, longest := 0, 0
	u.each(func(_ string, l *nn.LoRA) { rank = max(rank, l.Rank) })
	for i := range u.sequences {
		longest = max(longest, len(u.branch(i)))
	}
	return gpuPlan(u.model.Config, rank, len(u.prefix), longest, int(u.model.Backend.Device.Spare()))
}

// branch is the tokens that a sequence feeds after the prefix.
func (u *update) branch(i int) []int32 {
	s := u.sequences[i]
	return slices.Concat(s.Prompt[len(u.prefix):], s.Reply[:len(s.Reply)-1])
}

// microBatches groups sequences of like length.
func (u *update) microBatches() [][]int {
	order, lengths := make([]int, len(u.sequences)), make([]int, len(u.sequences))
	for i := range order {
		order[i], lengths[i] = i, len(u.branch(i))
	}
	slices.SortStableFunc(order, func(a, b int) int { return lengths[b] - lengths[a] })
	var batches [][]int
	rows := u.rows
	for _, i := range order {
		if rows += lengths[i]; rows > u.rows {
			batches, rows = append(batches, nil), lengths[i]
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], i)
	}
	return batches
}

// runGraph goes forward through the prefix, forward and back through each micro-batch in turn, and
// back through the prefix. Each micro-batch reuses the memory of the one before.
func (u *update) runGraph(ctx context.Context, batches [][]int) error {
	members, tensors := slices.Concat(batches...), 5*u.model.Tensors()*(len(batches)+1)
	rows := len(u.prefix)
	for _, i := range members {
		tensors, rows = tensors+tensorsOfAChunk*(len(u.sequences[i].Reply)/u.logitRows+1), rows+len(u.branch(i))
	}
	tensors += tensorsOfABand * u.model.Heads.Layers * (rows / nn.BandRows)
	p := u.model.Backend.NewPass(nn.Training, tensors)
	defer p.Graph.Close()
	p.Recording = u.learning
	reference, remember := u.referencePrefix(p)
	policy := u.computePrefix(p, u.Layers)
	p.Quick = !u.anchored && len(u.prefix) > 0 // there is no KL for rounding to blur
	var terms nn.Tensor
	for _, batch := range batches {
		terms = p.Graph.Stack(terms, u.addBatch(p, batch, policy, reference))
	}
	p.Graph.Keep(terms)
	p.Backward(0)
	if err := p.Graph.Compute(ctx); err != nil {
		return err
	}
	remember()

	values := ggml.Read[float32](terms)
	for _, i := range members {
		for range u.sequences[i].Reply {
			u.terms[i] = append(u.terms[i], lm.Terms{Logprob: float64(values[0]), Entropy: float64(values[1]), KL: float64(values[2])})
			values = values[terms.Dim(0):]
		}
	}
	return nil
}

// addBatch adds a micro-batch to the graph, and returns its reply tokens' terms.
func (u *update) addBatch(p *nn.Pass, members []int, policy, reference *nn.Prefix) (terms nn.Tensor) {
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

	g, mark := p.Graph, p.Mark()
	var anchor nn.Tensor
	if u.anchored {
		batch.Attention = reference.Branches(lengths)
		anchor = u.model.Forward(p, batch, nil)
	}
	batch.Attention = policy.Branches(lengths)
	states := u.model.Forward(p, batch, u.Layers)

	var dStates nn.Tensor
	for first := 0; first < len(targets); first += u.logitRows {
		n := min(u.logitRows, len(targets)-first)
		logits := u.model.Logits(p, states, first, n)
		anchorLogits := logits
		if u.anchored {
			anchorLogits = u.model.Logits(p, anchor, first, n)
		}
		chunk, back := p.Policy(logits, anchorLogits, g.Ints(targets[first:first+n], 1, n), u.temperature)
		terms = g.Stack(terms, chunk)
		if u.learning {
			dStates = g.Stack(dStates, u.model.LogitsBack(p, back(g.Floats(weights[3*first:3*(first+n)], 3, n))))
		}
	}
	p.SetGradient(states, dStates)
	p.Backward(mark)
	return terms
}
