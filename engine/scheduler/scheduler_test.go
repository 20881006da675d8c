package scheduler

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/engine/paging"
	"tipster/engine/sampler"
	"tipster/internal/property"
)

// echo is a model whose cache holds tokens, and whose logits are the context that it saw.
type echo struct {
	limits   Limits
	cells    map[int32]int32
	computed int
	batches  int
}

func (e *echo) run(_ context.Context, b Batch) ([]sampler.Logits, error) {
	if len(b.Tokens) == 0 || len(b.Tokens) > e.limits.Rows {
		return nil, fmt.Errorf("a batch of %d rows", len(b.Tokens))
	}
	var cells []int32
	var seen [][]int32 // by row, the cells that it attends to
	for _, s := range b.Spans {
		cells = s.Context.Cells(cells, s.Start, s.Start+s.Rows)
		for i := range s.Rows {
			seen = append(seen, s.Context.Cells(nil, 0, s.Start+i+1))
		}
	}
	for row, cell := range cells {
		if int(cell) >= e.limits.Pages*paging.PageTokens {
			return nil, fmt.Errorf("cell %d is outside the cache", cell)
		}
		e.cells[cell] = b.Tokens[row]
	}
	e.computed, e.batches = e.computed+len(b.Tokens), e.batches+1
	logits := make([]sampler.Logits, len(b.Outputs))
	for i, output := range b.Outputs {
		for _, cell := range seen[output.Row] {
			logits[i].All = append(logits[i].All, float32(e.cells[cell]))
		}
	}
	return logits, nil
}

// script appends given tokens, and notes any context that was not its own.
type script struct {
	tokens []int32 // the prompt, then the reply
	at     int
	wrong  bool
}

func (s *script) Want() sampler.Want { return sampler.Want{All: true} }

func (s *script) Next(l sampler.Logits) (int32, bool) {
	s.wrong = s.wrong || !slices.EqualFunc(l.All, s.tokens[:s.at], func(a float32, b int32) bool { return a == float32(b) })
	if s.at++; s.at > len(s.tokens) {
		return 0, false
	}
	return s.tokens[s.at-1], true
}

func job(prompt, reply []int32, spare int) Job {
	return Job{Prompt: prompt, MaxTokens: len(reply) + 1 + spare, Chooser: &script{tokens: slices.Concat(prompt, reply), at: len(prompt)}}
}

// drawJobs cuts prompts from a few stems, over two tokens, so that they share much and part anywhere.
func drawJobs(t *rapid.T) []Job {
	tokens := func(most int) *rapid.Generator[[]int32] { return rapid.SliceOfN(rapid.Int32Range(1, 2), 0, most) }
	stems := rapid.SliceOfN(rapid.SliceOfN(rapid.Int32Range(1, 2), 40, 40), 1, 3).Draw(t, "stems")
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Job {
		stem := rapid.SampledFrom(stems).Draw(t, "stem")[:rapid.SampledFrom([]int{1, 5, 16, 17, 33, 40}).Draw(t, "cut")]
		reply := slices.Repeat(tokens(6).Draw(t, "reply"), rapid.IntRange(1, 6).Draw(t, "repeats"))
		return job(slices.Concat(stem, tokens(2).Draw(t, "tail")), reply, rapid.IntRange(0, 3).Draw(t, "spare"))
	}), 1, 40).Draw(t, "jobs")
}

func TestEveryJobSeesItsOwnTokensUnderAnyLimits(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		jobs := drawJobs(t)
		limits := Limits{
			Rows:  rapid.IntRange(1, 64).Draw(t, "rows"),
			Jobs:  rapid.IntRange(1, 40).Draw(t, "running"),
			Pages: PagesWanted(jobs, 0) + rapid.IntRange(0, 30).Draw(t, "spare pages"),
		}
		finished := 0
		if err := Run(t.Context(), jobs, limits, (&echo{limits: limits, cells: map[int32]int32{}}).run, func() { finished++ }); err != nil {
			t.Fatal(err)
		}
		for i, j := range jobs {
			if s := j.Chooser.(*script); s.wrong || s.at != len(s.tokens)+1 || finished != len(jobs) {
				t.Fatalf("job %d: %+v, with %d of %d finished", i, s, finished, len(jobs))
			}
		}
	})
}

func TestEachDistinctPrefixOfThePromptsIsComputedOnce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		jobs, distinct := drawJobs(t), map[string]bool{}
		for i, j := range jobs {
			jobs[i] = job(j.Prompt, nil, 0)
			for n := range j.Prompt {
				distinct[fmt.Sprint(j.Prompt[:n+1])] = true
			}
		}
		limits := Limits{Rows: rapid.IntRange(1, 64).Draw(t, "rows"), Jobs: len(jobs), Pages: 1000}
		model := &echo{limits: limits, cells: map[int32]int32{}}
		if err := Run(t.Context(), jobs, limits, model.run, func() {}); err != nil || model.computed != len(distinct) {
			t.Fatalf("computed %d tokens for %d prefixes; error %v", model.computed, len(distinct), err)
		}
	})
}

func TestSamplesShareTheirStateUntilTheyDiffer(t *testing.T) {
	prompt, limits := []int32{1, 2, 3}, Limits{Rows: 8, Jobs: 8, Pages: 8}
	jobs := []Job{job(prompt, []int32{4, 5, 6}, 0), job(prompt, []int32{4, 5, 7}, 0), job(prompt, []int32{4}, 0)}
	model := &echo{limits: limits, cells: map[int32]int32{}}
	if err := Run(t.Context(), jobs, limits, model.run, func() {}); err != nil || model.computed != 7 {
		t.Errorf("computed %d tokens, want 7; error %v", model.computed, err)
	}
}

func TestAFinishedJobIsReplacedAtOnce(t *testing.T) {
	jobs, limits := []Job{job([]int32{0}, make([]int32, 9), 0)}, Limits{Rows: 8, Jobs: 2, Pages: 8}
	for token := range int32(10) {
		jobs = append(jobs, job([]int32{token + 1}, nil, 0))
	}
	model := &echo{limits: limits, cells: map[int32]int32{}}
	if err := Run(t.Context(), jobs, limits, model.run, func() {}); err != nil || model.batches != 10 {
		t.Errorf("%d batches, want the long job's 10; error %v", model.batches, err)
	}
}

func TestAJobLargerThanTheCacheIsAnError(t *testing.T) {
	limits := Limits{Rows: 8, Jobs: 2, Pages: 1}
	err := Run(t.Context(), []Job{job(make([]int32, 17), nil, 0)}, limits, (&echo{limits: limits}).run, func() {})
	if err == nil || !strings.Contains(err.Error(), "do not fit in the 16 tokens of cache") {
		t.Errorf("error %v", err)
	}
}
