package method

import (
	"strings"
	"testing"
	"time"

	"tipster/eval"
	"tipster/internal/lmtest"
)

func TestBatchesBalanceLabelsAndUseEveryRow(t *testing.T) {
	pool := lmtest.Task(t, 24, 0, 0).Train
	for i := range pool[6:] {
		pool[6+i].Target = "yes" // 21 to 3
	}
	batches, seen := NewBatches(pool, true, 1), map[uint64]int{}
	for range 7 {
		yes := 0
		for _, example := range batches.Next(6) {
			seen[example.ID]++
			if example.Target == "yes" {
				yes++
			}
		}
		if yes != 3 {
			t.Errorf("%d of 6 have the common label", yes)
		}
	}
	for _, example := range pool {
		if want := map[string]int{"yes": 1, "no": 7}[example.Target]; seen[example.ID] != want {
			t.Errorf("%q was dealt %d times, want %d", example.Input, seen[example.ID], want)
		}
	}
}

func TestBorderline(t *testing.T) {
	onlyNoIsInDoubt := func(_, input string) float64 {
		if strings.HasSuffix(input, "no") {
			return 0.5
		}
		return 1
	}
	for name, c := range map[string]struct {
		temperature float64
		skill       func(string, string) float64
		calls       int
		unfiltered  string
	}{
		"filters":       {0.6, onlyNoIsInDoubt, 602, ""},
		"greedy":        {0, onlyNoIsInDoubt, 600, "greedy"},
		"never right":   {0.6, lmtest.Skills(0, nil), 600, "only 0 of the 150"},
		"too few calls": {0.6, onlyNoIsInDoubt, 50, "too short"},
	} {
		t.Run(name, func(t *testing.T) {
			e := &eval.Evaluator{Task: lmtest.Task(t, 400, 2, 2), Student: &lmtest.Student{Skill: c.skill}, Budget: eval.NewBudget(eval.Limit{}, time.Now)}
			e.Task.Sampling.Temperature = c.temperature
			pool, err := Borderline(t.Context(), e, Defaults(), func() int { return c.calls - e.Budget.Calls() })
			if err != nil || e.Budget.Calls() > c.calls || !strings.Contains(pool.Unfiltered, c.unfiltered) {
				t.Fatalf("%v after %d calls; unfiltered: %q", err, e.Budget.Calls(), pool.Unfiltered)
			}
			if c.unfiltered != "" {
				if len(pool.Examples) != len(e.Task.Train) {
					t.Errorf("the pool has %d rows, want all", len(pool.Examples))
				}
				return
			}
			for _, example := range pool.Examples {
				if example.Target != "no" {
					t.Fatalf("%q is always right, and is in the pool", example.Input)
				}
			}
			if len(pool.Examples) < 55 {
				t.Errorf("the pool has %d of the 75 rows in doubt", len(pool.Examples))
			}
		})
	}
}
