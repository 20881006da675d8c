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
)

const (
	tunedLogitRows  = 192 // at a time, so that logits take little memory
	tensorsOfAChunk = 400
)

// graphRunner computes the scheduler's batches with the transformer's graph.
type graphRunner struct {
	model   *transformer.Model
	adapter transformer.Adapter
	use     nn.Use // Generating, or Stored
	// temperature, unless it is 0, divides the logits.
	temperature float64
	cache       *nn.Cache // of the tuned form
	firsts      *firsts   // in int8
}

// run is the tuned form's.
func (r graphRunner) run(ctx context.Context, b scheduler.Batch) ([]sampler.Logits, error) {
	b.Outputs = noLots(b.Outputs)
	return r.compute(ctx, b, tunedLogitRows, 0, func(p *nn.Pass) nn.Attention { return r.cache.Attention(p, b.Spans) })
}

// inSlots is the stock form's.
func (r graphRunner) inSlots(slots *nn.Slots, logitRows int) scheduler.Runner {
	var packer scheduler.Packer
	return func(ctx context.Context, b scheduler.Batch) ([]sampler.Logits, error) {
		layout := packer.Plan(b)
		b.Outputs = oneLotEach(b.Outputs)
		return r.compute(ctx, b, logitRows, slots.Tensors(layout), func(p *nn.Pass) nn.Attention { return slots.Attention(p, layout) })
	}
}

func (r graphRunner) compute(ctx context.Context, b scheduler.Batch, logitRows, attentionTensors int, attention func(*nn.Pass) nn.Attention) ([]sampler.Logits, error) {
	firsts, err := r.firsts.of(ctx, b, r)
	if err != nil {
		return nil, err
	}
	p := r.model.Backend.NewPass(r.use, r.model.Tensors()+attentionTensors+tensorsOfAChunk*(len(b.Outputs)/logitRows+1))
	defer p.Graph.Close()
	batch := transformer.Batch{Tokens: b.Tokens}
	for _, span := range b.Spans {
		batch.Positions = nn.AppendRange(batch.Positions, span.Start, span.Rows)
	}
	for _, output := range b.Outputs {
		batch.Outputs = append(batch.Outputs, int32(output.Row))
	}
	if len(batch.Outputs) == 0 {
		batch.Outputs = []int32{0}
	}
	states := p.WithFirsts(firsts, batch.Outputs, attention(p), func(attention nn.Attention) nn.Tensor {
		batch.Attention = attention
		return r.model.Forward(p, batch, r.adapter)
	})

	var readouts []readout
	for outputs := range slices.Chunk(b.Outputs, logitRows) {
		logits := r.model.Logits(p, states, len(readouts)*logitRows, len(outputs))
		if r.temperature != 0 {
			logits = p.Graph.Scale(logits, 1/r.temperature)
		}
		readouts = append(readouts, newReadout(p, logits, outputs, r.model.Vocabulary))
	}
	if err := p.Graph.Compute(ctx); err != nil {
		return nil, err
	}
	logits, lastRow := make([]sampler.Logits, 0, len(b.Outputs)), -1
	for _, readout := range readouts {
		logits, lastRow = readout.appendTo(logits, lastRow), readout.outputs[len(readout.outputs)-1].Row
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
