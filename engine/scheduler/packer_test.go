package scheduler

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tipster/engine/paging"
	"tipster/engine/sampler"
	"tipster/internal/property"
)

// packedEcho is echo for a cache of slots.
type packedEcho struct {
	limits Limits
	packer Packer
	cells  map[[2]int]int32 // by slot and position
	copied int
}

func (e *packedEcho) copy(copies []paging.Copy) {
	old := maps.Clone(e.cells)
	for _, c := range copies {
		for position := c.Start; position < c.End; position++ {
			e.cells[[2]int{c.To, position}] = old[[2]int{c.From, position}]
		}
		e.copied += c.End - c.Start
	}
}

func (e *packedEcho) run(_ context.Context, b Batch) ([]sampler.Logits, error) {
	layout := e.packer.Plan(b)
	seats := layout.Seats[1:]
	if len(seats) != len(b.Spans) || len(seats) > e.limits.Jobs || !slices.IsSortedFunc(seats, func(a, b paging.Seat) int { return paging.Class(a.Rows) - paging.Class(b.Rows) }) {
		return nil, fmt.Errorf("seats %v", seats)
	}
	e.copy(layout.Before)
	for slot, seat := range layout.Seats {
		for i := range seat.Rows {
			e.cells[[2]int{slot, seat.Start + i}] = b.Tokens[seat.Row+i]
		}
	}
	e.copy(layout.After)
	logits := make([]sampler.Logits, len(b.Outputs))
	for i, output := range b.Outputs {
		slot := slices.IndexFunc(layout.Seats, func(s paging.Seat) bool { return s.Row+s.Rows-1 == output.Row })
		for position := range layout.Seats[slot].Start + layout.Seats[slot].Rows {
			logits[i].All = append(logits[i].All, float32(e.cells[[2]int{slot, position}]))
		}
	}
	return logits, nil
}

func TestPackedSlotsGiveEveryJobItsOwnTokensUnderAnyLimits(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		jobs, running := drawJobs(t), rapid.IntRange(1, 20).Draw(t, "running")
		limits := Limits{Rows: running + rapid.IntRange(0, 100).Draw(t, "more rows"), Jobs: running, Pages: math.MaxInt32}
		if err := Run(t.Context(), jobs, limits, (&packedEcho{limits: limits, cells: map[[2]int]int32{}}).run, func() {}); err != nil {
			t.Fatal(err)
		}
		for i, j := range jobs {
			if s := j.Chooser.(*script); s.wrong || s.at != len(s.tokens)+1 {
				t.Fatalf("job %d: %+v", i, s)
			}
		}
	})
}

func TestDecodingCopiesOnlyToFillAGap(t *testing.T) {
	var jobs []Job
	for token, length := range []int{30, 5, 30, 30} {
		jobs = append(jobs, job([]int32{int32(token), 9}, make([]int32, length), 0))
	}
	model := &packedEcho{limits: Limits{Rows: 8, Jobs: 4, Pages: math.MaxInt32}, cells: map[[2]int]int32{}}
	if err := Run(t.Context(), jobs, model.limits, model.run, func() {}); err != nil || model.copied != 2+5 {
		t.Errorf("copied %d tokens, want the last slot's 7; error %v", model.copied, err)
	}
}
