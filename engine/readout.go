package engine

import (
	"tipster/engine/nn"
	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/llama/ggml"
)

// The sampler asks for no more than the kernels give.
const _ = uint(ggml.MaxTopK - sampler.MaxTop)

// readout is the little that leaves the device of a chunk of logits.
type readout struct {
	outputs                []scheduler.Output
	vocabulary             int // a row may have padding past it
	top, topLogits         nn.Tensor
	named                  []int32
	namedLogits, logTotals nn.Tensor
	whole                  nn.Tensor // the rows that want All
	blocks, blockLogits    nn.Tensor // for each row's one lot
}

func newReadout(p *nn.Pass, logits nn.Tensor, outputs []scheduler.Output, vocabulary int) readout {
	g, r := p.Graph, readout{outputs: outputs, vocabulary: vocabulary}
	top, named, totals, lots := 1, 0, false, false
	var whole []int32
	for row, o := range outputs {
		top, named, totals, lots = max(top, o.Want.Top), max(named, len(o.Want.Tokens)), totals || o.Want.LogTotal, lots || o.Want.Lots != nil
		if o.Want.All {
			whole = append(whole, int32(row))
		}
	}
	r.top = g.Keep(p.TopK(logits, min(top, vocabulary)))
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
	if lots {
		scales, quantiles := make([]float32, len(outputs)), make([]float32, len(outputs))
		for row, o := range outputs {
			for _, lot := range o.Want.Lots {
				// Past these bounds F32 would overflow or let padding be drawn, and the draw changes no more.
				scales[row], quantiles[row] = float32(min(max(1/lot.Temperature, 1e-20), 1e20)), float32(lot.Quantile)
			}
		}
		blocks, values := p.DrawBlock(logits, vocabulary, scales, quantiles)
		r.blocks, r.blockLogits = g.Keep(blocks), g.Keep(values)
	}
	return r
}

func readIfAny[T ggml.Element](t nn.Tensor) []T {
	if !t.Exists() {
		return nil
	}
	return ggml.Read[T](t)
}

// candidates pairs tokens with their logits, and returns a function that gives a row's.
func (r readout) candidates(tokens []int32, logits nn.Tensor) func(row int) []sampler.Candidate {
	all, n := make([]sampler.Candidate, len(tokens)), len(tokens)/len(r.outputs)
	for i, logit := range readIfAny[float32](logits) {
		all[i] = sampler.Candidate{Token: tokens[i], Logit: logit}
	}
	return func(row int) []sampler.Candidate { return all[row*n : (row+1)*n : (row+1)*n] }
}

// appendTo adds an answer for each row. Outputs of one row of the batch become one again: see oneLotEach.
func (r readout) appendTo(logits []sampler.Logits, lastRow int) []sampler.Logits {
	top, named := r.candidates(ggml.Read[int32](r.top), r.topLogits), r.candidates(r.named, r.namedLogits)
	logTotals, whole := readIfAny[float32](r.logTotals), readIfAny[float32](r.whole)
	blocks, blockLogits := readIfAny[int32](r.blocks), readIfAny[float32](r.blockLogits)
	for row, o := range r.outputs {
		if o.Row != lastRow {
			logits, lastRow = append(logits, sampler.Logits{Top: top(row), Named: named(row)}), o.Row
		}
		l := &logits[len(logits)-1]
		sampler.SortBestFirst(l.Top)
		if o.Want.LogTotal {
			l.LogTotal = logTotals[row]
		}
		if o.Want.All {
			l.All, whole = whole[:r.vocabulary], whole[r.whole.Dim(0):]
		}
		for _, lot := range o.Want.Lots {
			first := min(max(int(blocks[row]), 0), (r.vocabulary-1)/nn.DrawnBlock) * nn.DrawnBlock // a row of NaNs may give any
			l.Blocks = append(l.Blocks, sampler.Block{Lot: lot, First: int32(first), Logits: blockLogits[row*nn.DrawnBlock:][:min(nn.DrawnBlock, r.vocabulary-first)]})
		}
	}
	return logits
}

// oneLotEach repeats an output for each lot after its first.
func oneLotEach(outputs []scheduler.Output) []scheduler.Output {
	each := make([]scheduler.Output, 0, len(outputs))
	for _, o := range outputs {
		lots := o.Want.Lots
		o.Want.Lots = lots[:min(len(lots), 1)]
		each = append(each, o)
		for i := 1; i < len(lots); i++ {
			each = append(each, scheduler.Output{Row: o.Row, Want: sampler.Want{Lots: lots[i : i+1]}})
		}
	}
	return each
}

// noLots has whole rows read in their place, which costs a CPU nothing.
func noLots(outputs []scheduler.Output) []scheduler.Output {
	for i := range outputs {
		want := &outputs[i].Want
		want.All, want.Lots = want.All || want.Lots != nil, nil
	}
	return outputs
}
