package eval

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/task"
)

func setUp(t *testing.T, validation int, otherwise float64, skills map[string]float64) (*Evaluator, *lmtest.Student) {
	student := &lmtest.Student{Skill: lmtest.Skills(otherwise, skills)}
	return &Evaluator{Task: lmtest.Task(t, 10, validation, 10), Student: student, Seed: 7, Budget: NewBudget(Limit{}, time.Now)}, student
}

func prompts(instructions ...string) []task.Prompt {
	var all []task.Prompt
	for _, instruction := range instructions {
		all = append(all, task.Prompt{Instruction: instruction})
	}
	return all
}

func TestAGridIsOneCallAndNothingIsAskedTwice(t *testing.T) {
	e, student := setUp(t, 10, 0, map[string]float64{"good": 1})
	recorded := 0
	e.Record = func(rollouts []Rollout) error { recorded += len(rollouts); return nil }
	for _, rows := range []int{4, 4, 6} {
		scores, err := e.Score(t.Context(), Grid(prompts("good", "bad", "good"), e.Task.Train[:rows]))
		if err != nil {
			t.Fatal(err)
		}
		for p, want := range []float64{1, 0, 1} {
			if !slices.Equal(scores[p].Scores(), slices.Repeat([]float64{want}, rows)) {
				t.Errorf("prompt %d scored %v, want all %v", p, scores[p].Scores(), want)
			}
		}
	}
	if len(student.Batches) != 2 || len(student.Batches[0]) != 8 || e.Budget.Calls() != 12 || recorded != 12 {
		t.Errorf("batches %v, %d calls charged, %d recorded; want 8 and then 4", student.Batches, e.Budget.Calls(), recorded)
	}
}

func TestRivalsFaceTheSameNoise(t *testing.T) {
	e, student := setUp(t, 10, 0.5, nil)
	e.Task.Sampling.Temperature = 0.6
	row := e.Task.Train[3]
	if _, err := e.Sample(t.Context(), Grid(prompts("a", "b"), []task.Example{row}), 5, 2); err != nil {
		t.Fatal(err)
	}
	var got []lm.Noise
	for _, request := range student.Requests {
		got = append(got, request.Noise)
		if !request.Settled("maybe") || request.Settled("ye") {
			t.Error("the request does not carry the verifier's Settled")
		}
	}
	if want := slices.Repeat([]lm.Noise{{Seed: 7, Example: row.ID, Sample: 5}, {Seed: 7, Example: row.ID, Sample: 6}}, 2); !slices.Equal(got, want) {
		t.Errorf("noise %v, want %v", got, want)
	}
}

func TestLikelihoodSumsTheSpellingsAndIsKeptApartFromScores(t *testing.T) {
	e, _ := setUp(t, 10, 0.6, nil)
	p, err := e.Likelihood(t.Context(), Grid(prompts("a"), e.Task.Train[:1]), 1, 1e-3)
	if err != nil || math.Abs(p[0].Scores()[0]-0.6) > 1e-12 {
		t.Fatalf("got %v, %v; want 0.6", p, err)
	}
	score, err := e.Score(t.Context(), Grid(prompts("a"), e.Task.Train[:1]))
	if err != nil || score[0].Scores()[0] != 0 && score[0].Scores()[0] != 1 {
		t.Errorf("got %v, %v; want 0 or 1", score, err)
	}
}

func TestRowsPastTheContext(t *testing.T) {
	e, student := setUp(t, 10, 1, nil)
	student.Context = 60
	e.Task.Test[4].Input = strings.Repeat("x", 40) + " yes"
	if err := e.CheckFit(t.Context()); err != nil || len(student.Batches) > 0 {
		t.Fatalf("a row that fits: %v, after %d batches", err, len(student.Batches))
	}

	scores, err := e.Score(t.Context(), Grid(prompts(strings.Repeat("long ", 6)), e.Task.Test[3:6]))
	if err != nil || !slices.Equal(scores[0].Scores(), []float64{1, 0, 1}) || e.Misfits() != 1 {
		t.Errorf("under a long tip: %v, %v, %d misfits; want only that row to fail", scores, err, e.Misfits())
	}

	student.Context = 50
	_, scoring := e.Score(t.Context(), []Trial{{e.Base(), e.Task.Test}})
	for _, err := range []error{e.CheckFit(t.Context()), scoring} {
		if err == nil || err.Error() != "test.csv, line 6: the prompt is past the context" {
			t.Errorf("under the base prompt: %v", err)
		}
	}
}
