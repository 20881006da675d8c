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

func (r *record) readTested(ctx context.Context) error {
	if r.result == nil {
		return nil
	}
	base, chosen, n := r.base(), r.chosen(), r.result.N
	promptAt := func(row int) string { return r.testedPrompts[row] }
	switch {
	case base != nil && r.tunes():
		promptAt = func(int) string { return base.ID + tunedMark }
	case base == nil || chosen == nil:
		r.tested.lacking = "Results by row are left out: the run's folder does not list its prompts."
		return nil
	case r.result.Policy == "":
		promptAt = func(int) string { return chosen.ID }
	case len(r.testedPrompts) < n:
		r.tested.lacking = "Results by row are left out: this run's prompt varies by input, and its folder does not record which prompt each test row had."
		return nil
	}
	rows := make([]task.Example, 0, min(n, 1<<20))
	err := teach.ReadSplit(r.dir, "test", func(e task.Example) {
		if len(rows) < n {
			rows = append(rows, e)
		}
	})
	if err != nil {
		return err
	}
	contested, judge, t := contestedInputs(rows), r.rules(), &r.tested
	wanted := replies{}
	before := wanted.want(rows, func(int) string { return base.ID })
	after := wanted.want(rows, promptAt)
	if err := r.readReplies(ctx, wanted); err != nil {
		return err
	}
	t.base.Examples, t.base.Outcomes, t.learned.Outcomes = rows[:0], make([][]eval.Outcome, 0, len(rows)), make([][]eval.Outcome, 0, len(rows))
	for i, row := range rows {
		was, is := before[i].outcomes, after[i].outcomes
		if contested[row.ID] {
			was, is = rejudged(judge, row, was), rejudged(judge, row, is)
		}
		if len(was) > 0 && len(is) > 0 {
			t.places, t.base.Examples = append(t.places, i), append(t.base.Examples, row)
			t.base.Outcomes, t.learned.Outcomes = append(t.base.Outcomes, was), append(t.learned.Outcomes, is)
		}
	}
	t.learned.Examples = t.base.Examples
	if missing := n - len(t.places); missing > 0 {
		t.lacking = fmt.Sprintf("Results by row leave out %s of the %s: the rollouts do not hold their scores.", number(missing), counted(n, "test row"))
	}
	return nil
}

// tunedMark follows the ID of a prompt that the tuned student answered.
const tunedMark = " tuned"

// replies are by prompt, then by input. Rows with one input share them.
type replies map[string]map[uint64]*samples

type samples struct {
	numbers  []uint64 // in order
	outcomes []eval.Outcome
}

// want makes a place for the replies to each row.
func (r replies) want(rows []task.Example, promptAt func(row int) string) []*samples {
	places, spare := make([]*samples, len(rows)), make([]samples, len(rows))
	for i := range rows {
		prompt, input := promptAt(i), rows[i].ID
		if r[prompt] == nil {
			r[prompt] = map[uint64]*samples{}
		}
		if places[i] = r[prompt][input]; places[i] == nil {
			places[i], r[prompt][input] = &spare[i], &spare[i]
		}
	}
	return places
}

// readReplies fills the places. A call is logged only when it is first made, which may have been for
// the test curve. Of one that was logged twice, the last counts.
func (r *record) readReplies(ctx context.Context, wanted replies) error {
	keep := func(call eval.Rollout) {
		if call.Tuned {
			call.Prompt += tunedMark
		}
		place := wanted[call.Prompt][call.Example]
		if place == nil || call.Exact {
			return
		}
		outcome := eval.Outcome{Output: call.Output, Finish: call.Finish}
		outcome.Score, outcome.Feedback = call.Score, call.Feedback
		if at, again := slices.BinarySearch(place.numbers, call.Sample); again {
			place.outcomes[at] = outcome
		} else {
			place.numbers, place.outcomes = slices.Insert(place.numbers, at, call.Sample), slices.Insert(place.outcomes, at, outcome)
		}
	}
	for _, phase := range []string{"curve", teach.Testing} {
		if err := r.eachRollout(ctx, phase, func(prompt string) bool { return wanted[prompt] != nil }, keep); err != nil {
			return err
		}
	}
	return nil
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
