package teach

import (
	"context"
	"slices"

	"tipster/eval"
	"tipster/method"
	"tipster/task"
)

// On fewer than rowsToBeatChance, a good prompt would too often pass for a guess.
const rowsToBeatChance, errorsAboveChance = 30, 2

// winnerOnlyGuesses finds a winner that has learned the form of a reply and nothing else. Against a base
// prompt that gets the form wrong, that would show a gain even on labels drawn at random.
func (l *lesson) winnerOnlyGuesses(ctx context.Context, standings eval.Standings, candidates []eval.Candidate, sizes heldOut) (bool, error) {
	winner := standings.Winner
	rows := winner.Sheet.Examples
	varied := slices.ContainsFunc(rows, func(e task.Example) bool { return e.Target != rows[0].Target })
	if winner == standings.Base || !l.method.Mixes || !l.BeatChance || !varied || len(l.Task.Labels) == 0 || len(rows) < rowsToBeatChance {
		return false, nil
	}
	signal := candidates[slices.Index(standings.Rivals, winner)].Signal
	guesses := func() bool { return winner.Sheet.Agreement()+signal < errorsAboveChance }
	// A short race cannot tell a fair prompt from a guess. More rows come out of the test, which has no gain to show otherwise.
	if guesses() && l.budget.Limited() && len(rows) < len(l.Task.Validation) && l.revision >= method.WeighsTraining {
		more := min(len(l.Task.Validation)-len(rows), sizes.testRows(0)/2)
		if err := l.evaluator.Advance(ctx, []*eval.Entrant{winner}, l.Task.Validation[:len(rows)+more]); err != nil {
			return false, err
		}
	}
	return guesses(), nil
}
