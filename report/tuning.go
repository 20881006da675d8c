package report

import (
	"fmt"
	"slices"
)

// mostUnchanged is how many replies are shown of a tuned student that changed no score.
const mostUnchanged = 3

// tuningPlots are the curves of a run that trains its student. Those with no points are left out.
func (r *record) tuningPlots() []plot {
	line := func(name string, p paint, y string) series { return lineOf(r.steps, key{name, p}, "step", y) }
	one := func(name, title, y, caption string) plot {
		return plot{name: name, title: title, y: y, series: []series{line(y, blue, y)}, caption: caption}
	}
	return []plot{
		{name: "loss", title: "Loss", y: "loss", series: []series{line("training", blue, "loss"), line("validation", orange, "validation_loss")},
			caption: "On each step's batch, and on rows that are not trained on. A validation loss that rises while the other falls is overfitting."},
		one("reward", "Reward", "reward", "The verifier's mean score of the student's replies to each step's training rows."),
		one("margin", "Margin", "margin", "How much more the student prefers a pair's better reply to its worse than it did at the start."),
		one("kl", "KL from the starting student", "kl", "How far training has moved the student, in nats a token."),
		one("entropy", "Entropy", "entropy", "How varied the student's replies are, in nats a token. Near zero, it tries nothing new."),
		one("learning-rate", "Learning rate", "learning_rate", "The schedule, as it was fitted to the budget."),
		one("gradient-norm", "Gradient norm", "grad_norm", "Before clipping."),
		{name: "test-curve", title: "Test score during training", y: "score", series: r.testLines(), caption: testCurveCaption},
	}
}

func (r *record) trainingFacts() []field {
	if r.result == nil || r.result.Training == nil {
		return nil
	}
	t := r.result.Training
	return []field{
		{Name: "Trained on", Text: fmt.Sprintf("%s in %s", counted(t.Tokens, "token"), duration(t.Seconds))},
		{Name: "Adapter kept", Text: fmt.Sprintf("That of step %s", number(t.Checkpoint))},
	}
}

// unchanged shows some replies where no row's score moved, as there are then no others on the page.
func (r *record) unchanged() section {
	t, each := r.tested, r.rowMetric().Each
	if t.base.Rows() == 0 || !slices.Equal(t.base.Means(each), t.learned.Means(each)) {
		return section{}
	}
	s := section{ID: "replies", Title: "Example replies", Text: []string{"Tuning changed the score of no test row. These are the first replies to the first rows."}}
	for i, row := range t.base.Examples[:min(t.base.Rows(), mostUnchanged)] {
		was, is := reply("Before", t.base.Outcomes[i][0], 0), reply("After", t.learned.Outcomes[i][0], 0)
		was.Tone, is.Tone = "", ""
		s.Cards = append(s.Cards, card{Title: "Test row " + number(t.places[i]+1), Fields: []field{quotedInput(row), quoted("Target", row.Target), was, is}})
	}
	return s
}
