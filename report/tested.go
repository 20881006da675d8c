package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"tipster/eval"
	"tipster/task"
	"tipster/teach"
)

// tested is the test, row by row, rebuilt from the rollouts. Its sheets have the same rows.
type tested struct {
	base, learned eval.Sheet
	places        []int  // of those rows in the test split
	lacking       string // a sentence on any that could not be rebuilt
}

// asked is a prompt on an input. Rows with one input share it.
type asked struct {
	prompt  string
	example uint64
}

func (r *record) readTested(ctx context.Context) error {
	if r.result == nil {
		return nil
	}
	base, chosen, n := r.base(), r.chosen(), r.result.N
	prompts := r.testedPrompts
	switch {
	case base == nil || chosen == nil:
		r.tested.lacking = "Results by row are left out: the run's folder does not list its prompts."
		return nil
	case r.result.Policy == "":
		prompts = slices.Repeat([]string{chosen.ID}, n)
	case len(prompts) < n:
		r.tested.lacking = "Results by row are left out: this run's prompt varies by input, and its folder does not record which prompt each test row had."
		return nil
	}
	var rows []task.Example
	err := teach.ReadSplit(r.dir, "test", func(e task.Example) {
		if len(rows) < n {
			rows = append(rows, e)
		}
	})
	if err != nil {
		return err
	}
	replies, err := r.readReplies(ctx, append([]string{base.ID}, prompts...))
	if err != nil {
		return err
	}
	contested, t := contestedInputs(rows), &r.tested
	judge := r.rules()
	for i, row := range rows {
		before, after := replies[asked{base.ID, row.ID}], replies[asked{prompts[i], row.ID}]
		if contested[row.ID] {
			before, after = rejudged(judge, row, before), rejudged(judge, row, after)
		}
		if len(before) > 0 && len(after) > 0 {
			t.places, t.base.Examples = append(t.places, i), append(t.base.Examples, row)
			t.base.Outcomes, t.learned.Outcomes = append(t.base.Outcomes, before), append(t.learned.Outcomes, after)
		}
	}
	t.learned.Examples = t.base.Examples
	if missing := n - len(t.places); missing > 0 {
		t.lacking = fmt.Sprintf("Results by row leave out %s of the %s: the rollouts do not hold their scores.", number(missing), counted(n, "test row"))
	}
	return nil
}

// readReplies gives the prompts' replies on the test split, by sample. A call is logged only when it is
// first made, which may have been for the test curve. Of one that was logged twice, the last counts.
func (r *record) readReplies(ctx context.Context, prompts []string) (map[asked][]eval.Outcome, error) {
	wanted := map[string]bool{}
	for _, id := range prompts {
		wanted[id] = true
	}
	replies, samples := map[asked][]eval.Outcome{}, map[asked][]uint64{}
	for _, phase := range []string{"curve", teach.Testing} {
		err := r.eachRollout(ctx, phase, wanted, func(call eval.Rollout) {
			if call.Exact {
				return
			}
			key, outcome := asked{call.Prompt, call.Example}, eval.Outcome{Output: call.Output, Finish: call.Finish}
			outcome.Score, outcome.Feedback = call.Score, call.Feedback
			if at, again := slices.BinarySearch(samples[key], call.Sample); again {
				replies[key][at] = outcome
			} else {
				samples[key], replies[key] = slices.Insert(samples[key], at, call.Sample), slices.Insert(replies[key], at, outcome)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return replies, nil
}

// contestedInputs are those that rows give different answers to. A rollout names the input and not the
// row, so its score may be of another row.
func contestedInputs(rows []task.Example) map[uint64]bool {
	first, contested := make(map[uint64]int, len(rows)), map[uint64]bool{}
	for i, row := range rows {
		if at, seen := first[row.ID]; !seen {
			first[row.ID] = i
		} else if other := rows[at]; cmp.Or(other.Target != row.Target, other.Fields != row.Fields, !slices.Equal(other.References, row.References)) {
			contested[row.ID] = true
		}
	}
	return contested
}
