package eval

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tipster/lm"
	"tipster/task"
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
		questions, ofPrompt := make([]lm.Question, len(cells)), map[string]spellings{}
		for i, c := range cells {
			if _, known := ofPrompt[c.key.prompt]; !known {
				ofPrompt[c.key.prompt] = usual.with(c.prompt.Demonstrations, e.Task.Labels)
			}
			questions[i] = lm.Question{Input: e.Task.Input(c.prompt, c.example.Input), Answers: ofPrompt[c.key.prompt].answers, Floor: floor, Begun: true}
		}
		probabilities, err := e.Student.(lm.Scorer).Score(ctx, questions, temperature)
		if err != nil {
			return nil, err
		}
		outcomes := make([]Outcome, len(cells))
		for i, c := range cells {
			o, owners := &outcomes[i], ofPrompt[c.key.prompt].owners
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
	return e.measure(ctx, measurement{trials: trials, count: 1, exactAt: -temperature}, weigh)
}

// spellings are ways to write the labels, with the label of each.
type spellings struct {
	answers []string
	owners  []int
}

// spell lists the wanted spellings of every label.
func (e *Evaluator) spell(known verifier.Enumerable, wanted func(string) bool) (s spellings) {
	for i, label := range e.Task.Labels {
		for _, answer := range known.Answers(verifier.Case{Target: label}) {
			if wanted(answer) {
				s.answers, s.owners = append(s.answers, answer), append(s.owners, i)
			}
		}
	}
	return s
}

// with adds those that a prompt teaches.
func (s spellings) with(shown []task.Turn, labels []string) spellings {
	for _, turn := range shown {
		owner := slices.IndexFunc(labels, func(label string) bool { return verifier.LabelKey(label) == verifier.LabelKey(turn.Output) })
		if owner >= 0 && !slices.Contains(s.answers, turn.Output) {
			s = spellings{append(slices.Clip(s.answers), turn.Output), append(slices.Clip(s.owners), owner)}
		}
	}
	return s
}
