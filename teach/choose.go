package teach

import (
	"context"

	"tipster/eval"
	"tipster/task"
)

// choose races the candidates, which come best first, against the base prompt on validation.
func (l *lesson) choose(ctx context.Context, candidates []eval.Candidate, sizes heldOut) (eval.Standings, error) {
	l.enter(Selecting)
	rivals := make([]task.Prompt, len(candidates))
	for i, candidate := range candidates {
		rivals[i] = candidate.Prompt
	}
	standings, err := l.evaluator.Race(ctx, rivals, eval.RaceRules{Finalists: l.Finalists, FirstRows: l.RaceRows, Calls: sizes.raceCalls})
	if err != nil {
		return standings, err
	}
	base := standings.Base
	switch {
	case len(rivals) == 0:
		l.note("The base prompt is kept: no other was fit to try.")
	case standings.Winner == base && base.Score() == 1:
		l.note("The base prompt is kept: it was already right on all %d validation rows tried.", len(base.Scores))
	case standings.Winner == base:
		l.note("The base prompt is kept: no other beat its %.2f on %d validation rows.", base.Score(), len(base.Scores))
	}
	l.send(l.event("chosen").Str("prompt", eval.PromptID(standings.Winner.Prompt)).
		Int("candidates", len(rivals)).Int("finalists", len(standings.Rivals)).Int("rows", len(standings.Winner.Scores)))
	return standings, nil
}

// test reads the test split, once, for the base prompt and the chosen one.
func (l *lesson) test(ctx context.Context, chosen task.Prompt, sizes heldOut) (*Result, error) {
	l.enter(Testing)
	rows := l.Task.Test[:sizes.testRows()]
	scores, err := l.evaluator.Score(ctx, []task.Prompt{l.evaluator.Base(), chosen}, rows)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Method:   l.Method,
		Prompt:   chosen.Instruction,
		Base:     eval.Mean(rows, scores[0]),
		Learned:  eval.Mean(rows, scores[1]),
		N:        len(rows),
		Steps:    l.progress.Step,
		Rollouts: l.budget.Calls(),
		Seconds:  l.budget.Elapsed().Seconds(),
		BaseKept: eval.PromptID(chosen) == eval.PromptID(l.evaluator.Base()),
	}
	if !result.BaseKept { // a prompt's gain over itself is 0 for certain
		gain := eval.Gain(rows, scores[0], scores[1])
		result.Gain, result.GainCI = gain.Score, gain.CI
	}
	if len(l.Task.Labels) > 0 {
		result.Majority = new(majorityScore(l.Task.Train, rows))
	}
	l.noteDoubts(result)
	result.Notes = l.notes
	return result, nil
}

// overrun is the share of a budget past which the user is told that it did not hold.
const overrun = 1.1

func (l *lesson) noteDoubts(r *Result) {
	switch {
	case r.BaseKept:
	case r.GainCI.Contains(0):
		l.note("The gain's interval includes zero: the test does not show that this prompt is better than the base prompt.")
	case r.Gain < 0:
		l.note("This prompt won on validation but is worse than the base prompt on the test; keep the base prompt.")
	}
	if r.Majority != nil && r.Learned.Score <= *r.Majority {
		l.note("Always giving the commonest label would score %.2f, which this prompt does not beat.", *r.Majority)
	}
	if misfits := l.evaluator.Misfits(); misfits > 0 {
		l.note("%d calls scored 0 because a written prompt and the row did not fit the student's context.", misfits)
	}
	if spent := l.budget.Spent(); spent > overrun {
		l.note("The run took %s, over its budget of %s: the models ran slower than first measured.", l.budget.Describe(spent), l.Budget)
	}
}

// majorityScore is the accuracy on rows of always giving train's commonest target.
func majorityScore(train, rows []task.Example) float64 {
	counts, commonest := map[string]int{}, ""
	for _, example := range train {
		if counts[example.Target]++; counts[example.Target] > counts[commonest] {
			commonest = example.Target
		}
	}
	right := 0
	for _, example := range rows {
		if example.Target == commonest {
			right++
		}
	}
	return float64(right) / float64(len(rows))
}
