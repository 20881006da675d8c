package lora

import (
	"context"
	"slices"

	"tipster/engine/nn"
	"tipster/engine/transformer"
	"tipster/llama/ggml"
	"tipster/lm"
)

const (
	tensorsOfAChunk = 300
	tensorsOfABand  = 128 // of one layer's attention: both models forward, and back
)

// worker is where graphs run, and the adapter with the gradient that they add to.
type worker struct {
	backend *nn.Backend
	layers  transformer.Adapter
}

// runGraph goes forward through the prefix, forward and back through each micro-batch in turn, and
// back through the prefix. Each micro-batch reuses the memory of the one before.
func (u *update) runGraph(ctx context.Context, w worker, batches [][]int) error {
	members, tensors := slices.Concat(batches...), 5*u.model.Tensors()*(len(batches)+1)
	rows := len(u.prefix)
	for _, i := range members {
		tensors, rows = tensors+tensorsOfAChunk*(len(u.sequences[i].Reply)/u.logitRows+1), rows+u.length(i)
	}
	tensors += tensorsOfABand * u.model.Heads.Layers * (rows / nn.BandRows)
	p := w.backend.NewPass(nn.Training, tensors)
	defer p.Graph.Close()
	p.Recording = u.learning
	reference, remember := u.referencePrefix(p)
	policy := u.computePrefix(p, w.layers)
	p.Quick = !u.anchored && len(u.prefix) > 0 // there is no KL for rounding to blur
	var terms nn.Tensor
	for _, batch := range batches {
		terms = p.Graph.Stack(terms, u.addBatch(p, w.layers, batch, policy, reference))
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
func (u *update) addBatch(p *nn.Pass, adapter transformer.Adapter, members []int, policy, reference *nn.Prefix) (terms nn.Tensor) {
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
	states := u.model.Forward(p, batch, adapter)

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
