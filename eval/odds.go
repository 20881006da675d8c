package eval

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tipster/lm"
	"tipster/verifier"
)

const (
	ofOdds    = -1   // stands for the temperature in the key of such a result
	leastOdds = 1e-7 // a label is followed no further once it is less likely
)

// Odds gives each outcome the probability that the reply begins with each of the task's labels, at
// temperature 1, and the right label's as its score. It costs no more than one label's, but does not
// see a reply that runs on after its label.
func (e *Evaluator) Odds(ctx context.Context, trials []Trial) ([]Sheet, error) {
	if !e.Enumerable() || len(e.Task.Labels) == 0 {
		return nil, errors.New("the odds of labels need a label task, and a student that gives probabilities")
	}
	answers, owners := e.spell(e.Task.Verifier.(verifier.Enumerable), func(answer string) bool {
		return !strings.HasSuffix(answer, ".") || slices.Contains(e.Task.Labels, answer)
	})
	weigh := func(ctx context.Context, cells []cell) ([]Outcome, error) {
		questions := make([]lm.Question, len(cells))
		for i, c := range cells {
			questions[i] = lm.Question{Input: e.Task.Input(c.prompt, c.example.Input), Answers: answers, Floor: leastOdds, Begun: true}
		}
		probabilities, err := e.Student.(lm.Scorer).Score(ctx, questions, 1)
		if err != nil {
			return nil, err
		}
		outcomes := make([]Outcome, len(cells))
		for i, c := range cells {
			o := &outcomes[i]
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
	return e.measure(ctx, measurement{trials: trials, count: 1, exactAt: ofOdds}, weigh)
}

// spell lists the wanted spellings of every label, and the label of each.
func (e *Evaluator) spell(spellings verifier.Enumerable, wanted func(string) bool) (answers []string, owners []int) {
	for i, label := range e.Task.Labels {
		for _, answer := range spellings.Answers(verifier.Case{Target: label}) {
			if wanted(answer) {
				answers, owners = append(answers, answer), append(owners, i)
			}
		}
	}
	return answers, owners
}
