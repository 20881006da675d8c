package scheduler

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tipster/engine/paging"
	"tipster/engine/sampler"
	"tipster/internal/property"
)

// slotEcho is echo for a model that can only copy whole states. A state is its cells, which copies share.
type slotEcho struct {
	limits Limits
	slots  Slots
	states map[int][]int
	cells  []float32
}

func (e *slotEcho) run(_ context.Context, b Batch) ([]sampler.Logits, error) {
	logits := make([]sampler.Logits, len(b.Outputs))
	for _, wave := range e.slots.Plan(b) {
		for _, move := range wave.Moves {
			switch {
			case move.To == Nowhere:
				delete(e.states, move.From)
			case e.states[move.To] != nil || move.To >= e.limits.Slots():
				return nil, fmt.Errorf("slot %d is not free", move.To)
			default:
				e.states[move.To] = slices.Clone(e.states[move.From])
			}
		}
		for slot, p := range wave.Pieces {
			if len(e.states[slot]) != p.From.Tokens || slot >= e.limits.Slots() {
				return nil, fmt.Errorf("slot %d has %d tokens for %+v", slot, len(e.states[slot]), p)
			}
			for row := p.Row; row < p.Row+p.Rows(); row++ {
				e.states[slot], e.cells = append(e.states[slot], len(e.cells)), append(e.cells, float32(b.Tokens[row]))
			}
			if i := slices.IndexFunc(b.Outputs, func(o Output) bool { return o.Row == p.Row+p.Rows()-1 }); i >= 0 {
				for _, cell := range e.states[slot] {
					logits[i].All = append(logits[i].All, e.cells[cell])
				}
			}
		}
		live := map[int]bool{}
		for _, state := range e.states {
			for _, cell := range state {
				live[cell] = true
			}
		}
		if len(live) > e.limits.Pages*paging.PageTokens {
			return nil, fmt.Errorf("%d cells are in use", len(live))
		}
	}
	return logits, nil
}

func runInSlots(t *rapid.T, jobs []Job, limits Limits) (computed int) {
	model := &slotEcho{limits: limits, states: map[int][]int{}}
	if err := Run(t.Context(), jobs, limits, model.run, func() {}); err != nil {
		t.Fatal(err)
	}
	for i, j := range jobs {
		if s := j.Chooser.(*script); s.wrong || s.at != len(s.tokens)+1 {
			t.Fatalf("job %d: %+v", i, s)
		}
	}
	return len(model.cells)
}

func TestWholeCopiesGiveEveryJobItsOwnTokensUnderAnyLimits(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		jobs, running := drawJobs(t), rapid.IntRange(1, 40).Draw(t, "running")
		runInSlots(t, jobs, Limits{
			Rows: rapid.IntRange(1, 200).Draw(t, "rows"), Jobs: running, Forks: rapid.IntRange(1, 6).Draw(t, "forks"),
			Pages: PagesUsual(jobs, rapid.IntRange(0, running).Draw(t, "sized for")),
		})
	})
}

func TestWholeCopiesComputeEachDistinctPrefixOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		jobs, distinct := drawJobs(t), map[string]bool{}
		for i, j := range jobs {
			jobs[i] = job(j.Prompt, nil, 0)
			for n := range j.Prompt {
				distinct[fmt.Sprint(j.Prompt[:n+1])] = true
			}
		}
		limits := Limits{Rows: rapid.IntRange(1, 200).Draw(t, "rows"), Jobs: len(jobs), Pages: 1000, Forks: 64}
		if computed := runInSlots(t, jobs, limits); computed != len(distinct) {
			t.Fatalf("computed %d tokens for %d prefixes", computed, len(distinct))
		}
	})
}
