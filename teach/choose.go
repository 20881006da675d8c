package teach

import (
	"context"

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
func (l *lesson) choose(ctx context.Context, sizes heldOut) error {
	l.enter(Selecting)
	candidates := l.candidates()
	rivals := make([]task.Policy, len(candidates))
	for i, candidate := range candidates {
		rivals[i] = candidate.Policy
	}
	var standings eval.Standings
	var err error
	if !l.Select && len(rivals) > 0 {
		first := &eval.Entrant{Policy: rivals[0]}
		standings = eval.Standings{Rivals: []*eval.Entrant{first}, Winner: first}
	} else if standings, err = l.evaluator.Race(ctx, rivals, eval.RaceRules{Finalists: sizes.finalists, FirstRows: l.RaceRows, Calls: sizes.raceCalls}); err != nil {
		return err
	}
	switch base := standings.Base; {
	case len(rivals) == 0:
		l.note("The base prompt is kept: no other was fit to try.")
	case standings.Winner == base && base.Score == 1:
		l.note("The base prompt is kept: it was already right on all %d validation rows tried.", base.Sheet.Rows())
	case standings.Winner == base:
		l.note("The base prompt is kept: no other beat its %.2f on %d validation rows.", base.Score, base.Sheet.Rows())
	}
	l.send(l.event("chosen").Str("prompt", standings.Winner.Policy.ID()).
		Int("candidates", len(rivals)).Int("finalists", len(standings.Rivals)).Int("rows", standings.Winner.Sheet.Rows()))
	l.standings = standings
	return nil
}
