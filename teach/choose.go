package teach

import (
	"context"
	"slices"

	"tipster/eval"
	"tipster/task"
)

// findPrompt lets the method propose prompts, chooses one, and tests it.
func (l *lesson) findPrompt(ctx context.Context) (*Result, error) {
	if err := l.learn(ctx); err != nil {
		return nil, err
	}
	side, err := l.sideline(ctx)
	if err != nil {
		return nil, err
	}
	l.testedParts = len(side.parts)

	heldOut := l.keepHeldOut()
	if err := l.choose(ctx, heldOut); err != nil {
		return nil, err
	}
	return l.test(ctx, l.standings.Winner.Policy, side, heldOut)
}

// choose races the candidates against the base prompt on validation.
func (l *lesson) choose(ctx context.Context, sizes heldOut) (err error) {
	l.enter(Selecting)
	candidates := l.candidates()
	var rivals []task.Policy
	rules := eval.RaceRules{Finalists: sizes.finalists, FirstRows: l.RaceRows, Calls: sizes.raceCalls, Shorter: l.shorterWins}
	for _, candidate := range candidates {
		if !candidate.Barred {
			rivals, rules.Lags = append(rivals, candidate.Policy), append(rules.Lags, candidate.Lag)
		}
	}
	var standings eval.Standings
	if l.Select || len(rivals) == 0 {
		standings, err = l.evaluator.Race(ctx, rivals, rules)
	} else if standings, err = l.evaluator.Enter(rivals[:1]); err == nil {
		standings.Winner = standings.Rivals[0]
	}
	if err != nil {
		return err
	}
	raced := standings.Winner.Sheet.Rows() // the check may give the winner alone more
	outscored := slices.ContainsFunc(standings.Rivals, func(e *eval.Entrant) bool { return e.Sheet.Rows() == raced && e.Score > standings.Winner.Score })
	guesses, err := l.winnerOnlyGuesses(ctx, standings, candidates, sizes)
	if err != nil {
		return err
	}
	l.noteCap(candidates)
	switch base, winner := standings.Base, standings.Winner; {
	case len(rivals) == 0 && slices.ContainsFunc(candidates, func(c eval.Candidate) bool { return !l.overCap(c.Policy) }):
		l.note("The base prompt is kept: no other beat it on the training rows.")
	case len(rivals) == 0:
		l.note("The base prompt is kept: no other was fit to try.")
	case winner == base && base.Score == 1:
		l.note("The base prompt is kept: it was already right on all %d validation rows tried.", base.Sheet.Rows())
	case winner == base:
		l.note("The base prompt is kept: no other beat its %.2f on %d validation rows.", base.Score, base.Sheet.Rows())
	case guesses:
		standings.Winner = base
		l.note("The base prompt is kept: the leading other scored %.2f on %d validation rows, but its replies agreed with the labels no more than guesses would. "+
			"Check that the labels belong to the inputs, or try a larger student or budget.", winner.Score, winner.Sheet.Rows())
	case outscored:
		l.note("Another prompt scored higher on %d validation rows, but by too little to outweigh the training rows.", raced)
	}
	l.send(l.event("chosen").Str("prompt", standings.Winner.Policy.ID()).
		Int("candidates", len(candidates)).Int("finalists", len(standings.Rivals)).Int("rows", standings.Winner.Sheet.Rows()))
	l.standings = standings
	return nil
}
