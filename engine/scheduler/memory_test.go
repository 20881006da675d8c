package scheduler

import (
	"context"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tipster/engine/sampler"
	"tipster/internal/property"
)

// sharing gives two jobs whose prompts start with n of one token.
func sharing(token int32, n int) []Job {
	stem := slices.Repeat([]int32{token}, n)
	return []Job{job(append(slices.Clone(stem), 1), nil, 0), job(append(stem, 2), nil, 0)}
}

func TestAKeptPrefixIsNotComputedAgain(t *testing.T) {
	limits := Limits{Rows: 64, Jobs: 4, Pages: 100}
	model, memory := &echo{limits: limits, cells: map[int32]int32{}}, NewMemory(limits.Pages, 20)
	broken := errors.New("broken")
	for i, c := range []struct {
		token          int32
		private, fails bool
		computed       int
	}{
		{token: 7, computed: 162}, {token: 7, computed: 2},
		{token: 7, private: true, computed: 162}, {token: 8, private: true, computed: 162}, {token: 8, computed: 162},
		{token: 7, computed: 2}, {token: 9, computed: 162}, // there is room for two, and 8 is the older
		{token: 7, computed: 2}, {token: 8, computed: 162},
		{token: 8, fails: true}, {token: 8, computed: 162},
	} {
		run := model.run
		if c.fails {
			run = func(context.Context, Batch) ([]sampler.Logits, error) { return nil, broken }
		}
		model.computed, limits.Private = 0, c.private
		if err := memory.Run(t.Context(), sharing(c.token, 160), limits, run, func() {}); (err != nil) != c.fails || model.computed != c.computed {
			t.Errorf("call %d computed %d tokens, want %d; error %v", i+1, model.computed, c.computed, err)
		}
	}
}

func TestEveryJobSeesItsOwnTokensAfterAnyCalls(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		limits := Limits{Rows: rapid.IntRange(20, 200).Draw(t, "rows"), Jobs: rapid.IntRange(1, 20).Draw(t, "running"), Pages: rapid.IntRange(13, 60).Draw(t, "pages")}
		model, memory := &echo{limits: limits, cells: map[int32]int32{}}, NewMemory(limits.Pages, rapid.IntRange(0, 40).Draw(t, "room"))
		for range 4 {
			jobs := drawJobs(t)
			for i, j := range jobs {
				lead := slices.Repeat([]int32{rapid.Int32Range(3, 5).Draw(t, "lead")}, leastKept)
				jobs[i] = job(slices.Concat(lead, j.Prompt), j.Chooser.(*script).tokens[len(j.Prompt):], 0)
			}
			limits.Private = rapid.IntRange(0, 3).Draw(t, "private") == 0
			if err := memory.Run(t.Context(), jobs, limits, model.run, func() {}); err != nil {
				t.Fatal(err)
			}
			for i, j := range jobs {
				if s := j.Chooser.(*script); s.wrong || s.at != len(s.tokens)+1 {
					t.Fatalf("job %d: %+v", i, s)
				}
			}
			if used := limits.Pages - memory.pool.Free(); used != memory.held() {
				t.Fatalf("%d pages are in use, and prefixes hold %d", used, memory.held())
			}
		}
	})
}
