package teach

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/run"
	"tipster/task"
	"tipster/verifier"
)

// stubborn says yes to everything, unless its demonstrations write that in capitals.
type stubborn struct{ *lmtest.Leaning }

func (stubborn) reply(input lm.Input) string {
	if !slices.Contains(input.Messages, lm.Message{Role: lm.Assistant, Content: "YES"}) {
		return "yes"
	}
	if strings.Contains(input.Messages[len(input.Messages)-1].Content, " yes") {
		return "YES"
	}
	return "no"
}

func (s stubborn) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	replies, err := s.Leaning.Generate(ctx, requests)
	for i := range replies {
		replies[i].Text = s.reply(requests[i].Input)
	}
	return replies, err
}

func (s stubborn) Score(ctx context.Context, questions []lm.Question, temperature float64) ([][]float64, error) {
	probabilities, err := s.Leaning.Score(ctx, questions, temperature)
	for i := range probabilities {
		for j, answer := range questions[i].Answers {
			if probabilities[i][j] = 0.01; answer == s.reply(questions[i].Input) {
				probabilities[i][j] = 0.9
			}
		}
	}
	return probabilities, err
}

func newStubborn(t *testing.T, choices ...string) *scene {
	t.Helper()
	s, student := newAuto(t, choices...)
	s.Student = stubborn{student}
	return s
}

func TestAutoRespellsALabelAndAnswersAsTheTaskSpellsIt(t *testing.T) {
	s := newStubborn(t)
	r := s.run(t)
	wantNote(t, r, "ignore case, surrounding space")
	learned, err := LoadPolicy(s.Out)
	must(t, err)
	replies, err := learned.Answer(t.Context(), s.Student, task.Row{Input: "new 1 yes"})
	must(t, err)
	if r.Learned.Score != 1 || replies[0].Text != "yes" {
		t.Errorf("%+v answers %q", r, replies[0].Text)
	}
}

func TestAutoKeepsTheSpellingOfLabelsWhereItMattersAndInAShortRun(t *testing.T) {
	exact, err := verifier.New("label", verifier.Options{Labels: []string{"yes", "no"}, MatchCase: true})
	must(t, err)
	off, strict := newStubborn(t, "try_spellings=false"), newStubborn(t)
	strict.Task.Verifier = exact
	for _, s := range []*scene{off, strict, newStubborn(t, "budget=1m")} {
		s.run(t)
		tried := readFile(t, s.Out, run.PromptsFile)
		if strings.Count(tried, `"assistant"`) != strings.Count(tried, `"assistant","content":"yes"`)+strings.Count(tried, `"assistant","content":"no"`) {
			t.Error("a label was respelled")
		}
	}
}

func TestAShortRunRespellsOnceItsBudgetIsRaised(t *testing.T) {
	s := newStubborn(t, "budget=1m")
	s.run(t)
	s.Budget = "10m"
	if r := s.run(t); r.Learned.Score != 1 {
		t.Errorf("%+v", r)
	}
}

// diffuse gives its labels 0.2 at temperature 1, and each of 80 other replies 0.01.
type diffuse struct{ *lmtest.Leaning }

func (d diffuse) Score(ctx context.Context, questions []lm.Question, temperature float64) ([][]float64, error) {
	probabilities, err := d.Leaning.Score(ctx, questions, temperature)
	for _, ofLabels := range probabilities {
		for j := range ofLabels {
			ofLabels[j] /= 1 + 80*math.Pow(0.01/0.2, 1/temperature)
		}
	}
	return probabilities, err
}

func TestManyUnlikelyRepliesDoNotHideTheLabelThatAGreedyStudentGives(t *testing.T) {
	s, student := newAuto(t)
	s.Student = diffuse{student}
	if r := s.run(t); r.Learned.Score < 0.88 {
		t.Errorf("%+v", r)
	}
}

func TestOneValidationRowDoesNotOverruleManyTrainingRows(t *testing.T) {
	var all Result
	for seed := range 4 {
		s, _ := newAuto(t, "budget=1500calls", "auto_finalists=6", fmt.Sprint("seed=", seed))
		s.Task = lmtest.Task(t, 200, 2, 300)
		for i := range s.Task.Validation { // so that a prompt which always says yes gets one more right
			s.Task.Validation[i].Target = "yes"
		}
		r := s.run(t)
		all.Notes = append(all.Notes, r.Notes...)
		if r.Learned.Score < 0.87 {
			t.Errorf("seed %d: %.2f", seed, r.Learned.Score)
		}
	}
	wantNote(t, &all, "too little to outweigh the training rows")
}

func TestAWinnerThatMayOnlyGuessGetsMoreValidationRows(t *testing.T) {
	for seed := range 4 {
		s, _ := newAuto(t, "budget=1000calls", "auto_finalists=2", fmt.Sprint("seed=", seed))
		s.Task = lmtest.Task(t, 12, 200, 300)
		for i := range s.Task.Validation[:32] { // these say nothing of any prompt
			s.Task.Validation[i].Target = s.Task.Labels[i/2%2]
		}
		if r := s.run(t); r.BaseKept || r.Rollouts > 1000 {
			t.Errorf("seed %d: %+v", seed, r)
		}
	}
}
