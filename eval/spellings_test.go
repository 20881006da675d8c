package eval

import (
	"context"
	"slices"
	"testing"

	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/task"
)

// oneWord gives one reply all but a little of its probability.
type oneWord struct {
	*lmtest.Student
	reply string
}

func (s oneWord) Generate(_ context.Context, requests []lm.Request) ([]lm.Reply, error) {
	return slices.Repeat([]lm.Reply{{Text: s.reply, Finish: lm.Stop}}, len(requests)), nil
}

func (s oneWord) Score(_ context.Context, questions []lm.Question, _ float64) (all [][]float64, _ error) {
	for _, q := range questions {
		var probabilities []float64
		for _, answer := range q.Answers {
			probabilities = append(probabilities, map[string]float64{s.reply: 0.75, "yes": 0.125}[answer])
		}
		all = append(all, probabilities)
	}
	return all, nil
}

func TestASpellingThatAPromptTeachesCountsAsItsLabel(t *testing.T) {
	for _, c := range []struct{ shown, reply string }{{" no", " no"}, {"NO", "NO"}, {" yes", " no"}, {"YES", "NO"}} {
		e, student := setUp(t, 10, 0, nil)
		e.Student = oneWord{student, c.reply}
		plain, teaching := task.Prompt{Instruction: "Say."}, task.Prompt{Instruction: "Say.", Demonstrations: []task.Turn{{Input: "row", Output: c.shown}}}
		sheets, err := e.Odds(t.Context(), Grid([]task.Prompt{plain, teaching}, e.Task.Train[:1]), 0.4, 0)
		if err != nil || !slices.Equal(sheets[1].Outcomes[0][0].Odds, []float32{0.125, 0.75}) || sheets[0].Outcomes[0][0].Odds[1] != 0 {
			t.Errorf("%q: the odds are %+v, %v", c, sheets, err)
		}
		rows := e.Task.Train[:2]
		if sheets, err = e.Likelihood(t.Context(), Grid([]task.Prompt{teaching}, rows), 1, 0); err != nil {
			t.Fatal(err)
		}
		for x, score := range sheets[0].Scores() {
			if want := map[string]float64{"yes": 0.125, "no": 0.75}[rows[x].Target]; score != want || rows[0].Target == rows[1].Target {
				t.Errorf("%q: %q has the likelihood %v, want %v", c, rows[x].Target, score, want)
			}
		}
		for _, e.Task.RankLabels = range []bool{false, true} {
			if replies, err := e.Reply(t.Context(), []task.Prompt{teaching}, e.Task.Train[:1]); err != nil || replies[0].Text != "no" {
				t.Errorf("%q, ranked %v: got %+v, %v", c, e.Task.RankLabels, replies, err)
			}
		}
	}
}
