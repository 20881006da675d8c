package engine

import (
	"context"
	"fmt"
	"math"
	"slices"

	"tipster/engine/nn"
	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/engine/transformer"
	"tipster/llama/ggml"
)

// The sampler asks for no more than the tuned kernel gives.
const _ = uint(ggml.MaxTopK - sampler.MaxTop)

const (
	logitRows       = 192 // at a time, so that logits take little memory
	tensorsOfAChunk = 48
)

// graphRunner computes the scheduler's batches with the transformer's graph.
type graphRunner struct {
	model   *transformer.Model
	adapter transformer.Adapter
	cache   *nn.Cache
	use     nn.Use
	// temperature, unless it is 0, divides the logits.
	temperature float64
}

func (r graphRunner) run(ctx context.Context, b scheduler.Batch) ([]sampler.Logits, error) {
	p := r.model.Backend.NewPass(r.use, r.model.Tensors()+tensorsOfAChunk*(len(b.Outputs)/logitRows+1))
	defer p.Graph.Close()
	batch := transformer.Batch{Tokens: b.Tokens, Attention: r.cache.Attention(p, b.Spans)}
	for _, span := range b.Spans {
		batch.Positions = nn.AppendRange(batch.Positions, span.Start, span.Rows)
	}
	for _, output := range b.Outputs {
		batch.Outputs = append(batch.Outputs, int32(output.Row))
	}
	if len(batch.Outputs) == 0 {
		batch.Outputs = []int32{0}
	}
	states := r.model.Forward(p, batch, r.adapter)

	var readouts []readout
	for outputs := range slices.Chunk(b.Outputs, logitRows) {
		logits := r.model.Logits(p, states, len(readouts)*logitRows, len(outputs))
		if r.temperature != 0 {
			logits = p.Graph.Scale(logits, 1/r.temperature)
		}
		readouts = append(readouts, newReadout(p, logits, outputs))
	}
	if err := p.Graph.Compute(ctx); err != nil {
		return nil, err
	}
	logits := make([]sampler.Logits, 0, len(b.Outputs))
	for _, readout := range readouts {
		logits = append(logits, readout.read()...)
	}
	return logits, checkFinite(logits)
}

func checkFinite(logits []sampler.Logits) error {
	for _, l := range logits {
		if top := float64(l.Top[0].Logit); math.IsNaN(top) || math.IsInf(top, 0) {
			return fmt.Errorf("the model gave a logit of %v; its weights or its adapter are damaged, or it needs --set precision=f32", top)
		}
	}
	return nil
}

// readout is the little that leaves the device of a chunk of logits.
type readout struct {
	outputs                []scheduler.Output
	top, topLogits         nn.Tensor
	named                  []int32
	namedLogits, logTotals nn.Tensor
	whole                  nn.Tensor // the rows that want All
}

func newReadout(p *nn.Pass, logits nn.Tensor, outputs []scheduler.Output) readout {
	g, r := p.Graph, readout{outputs: outputs}
	top, named, totals := 1, 0, false
	var whole []int32
	for row, o := range outputs {
		top, named, totals = max(top, o.Want.Top), max(named, len(o.Want.Tokens)), totals || o.Want.LogTotal
		if o.Want.All {
			whole = append(whole, int32(row))
		}
	}
	r.top = g.Keep(p.TopK(logits, min(top, logits.Dim(0))))
	r.topLogits = g.Keep(p.Pick(logits, r.top))
	if named > 0 {
		r.named = make([]int32, named*len(outputs))
		for row, o := range outputs {
			copy(r.named[row*named:], o.Want.Tokens)
		}
		r.namedLogits = g.Keep(p.Pick(logits, g.Ints(r.named, named, len(outputs))))
	}
	if totals {
		r.logTotals = g.Keep(p.LogSumExp(logits))
	}
	if whole != nil {
		r.whole = g.Keep(g.Gather(logits, g.Ints(whole, len(whole))))
	}
	return r
}

func (r readout) read() []sampler.Logits {
	floats := func(t nn.Tensor) []float32 {
		if !t.Exists() {
			return nil
		}
		return ggml.Read[float32](t)
	}
	top, topLogits := ggml.Read[int32](r.top), floats(r.topLogits)
	namedLogits, logTotals, whole := floats(r.namedLogits), floats(r.logTotals), floats(r.whole)
	logits := make([]sampler.Logits, len(r.outputs))
	candidates := func(tokens []int32, values []float32, row int) []sampler.Candidate {
		all := make([]sampler.Candidate, len(tokens)/len(logits))
		for i := range all {
			all[i] = sampler.Candidate{Token: tokens[row*len(all)+i], Logit: values[row*len(all)+i]}
		}
		return all
	}
	for row, o := range r.outputs {
		l := &logits[row]
		l.Top, l.Named = candidates(top, topLogits, row), candidates(r.named, namedLogits, row)
		sampler.SortBestFirst(l.Top)
		if o.Want.LogTotal {
			l.LogTotal = logTotals[row]
		}
		if o.Want.All {
			l.All, whole = whole[:r.whole.Dim(0)], whole[r.whole.Dim(0):]
		}
	}
	return logits
}
