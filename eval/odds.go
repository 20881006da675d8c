package eval

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tipster/lm"
	"tipster/verifier"
)

// Odds gives each outcome the probability that the reply begins with each of the task's labels, and the
// right label's as its score. It costs no more than one label's, but does not see a reply that runs on
// after its label. A label is followed no further once it is less likely than floor.
func (e *Evaluator) Odds(ctx context.Context, trials []Trial, temperature, floor float64) ([]Sheet, error) {
	if !e.Enumerable() || len(e.Task.Labels) == 0 {
		return nil, errors.New("the odds of labels need a label task, and a student that gives probabilities")
	}
	usual := e.spell(e.Task.Verifier.(verifier.Enumerable), func(answer string) bool {
		return !strings.HasSuffix(answer, ".") || slices.Contains(e.Task.Labels, answer)
	})
	weigh := func(ctx context.Context, cells []cell) ([]Outcome, error) {
		questions, taught := make([]lm.Question, len(cells)), e.taught(usual, promptsOf(cells))
		for i, c := range cells {
			questions[i] = lm.Question{Input: e.Task.Input(c.prompt, c.example.Input), Answers: taught[i].answers, Floor: floor, Begun: true}
		}
		probabilities, err := e.Student.(lm.Scorer).Score(ctx, questions, temperature)
		if err != nil {
			return nil, err
		}
		outcomes := make([]Outcome, len(cells))
		for i, c := range cells {
			o, owners := &outcomes[i], taught[i].owners
			o.Odds = make([]float32, len(e.Task.Labels))
			for j, p := range probabilities[i] {
				o.Odds[owners[j]] += float32(p)
				if e.Task.Labels[owners[j]] == c.example.Target {
					o.Score = min(1, o.Score+p)
				}
			}
		}
		return outcomes, nil
	}
	// The temperature is part of a question in the journal, where stored runs have -1.
	return e.measure(ctx, measurement{trials: trials, count: 1, exactAt: -temperature}, weigh)
}
