package rlloop

import (
	"bytes"
	"encoding/json"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/method"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func setUp(t *testing.T, teacher *lmtest.Teacher, student *lmtest.Student) *method.Env {
	t.Helper()
	e := &eval.Evaluator{Task: lmtest.Task(t, 400, 2, 2), Student: student, Budget: eval.NewBudget(eval.Limit{}, time.Now)}
	env := method.NewEnv(method.Defaults(), e, e.Task.Train)
	env.LearningRate = 0.5
	var err error
	env.Teacher, err = teacher.NewLearner(lm.LoRA{})
	must(t, err)
	return env
}

// report is some of a step's event.
type report struct {
	Entropy float64
	Refused bool
	Tips    []struct {
		Text   string
		Reward float64
	}
}

func train(t *testing.T, m method.Method, env *method.Env, steps int) (method.Search, []report) {
	t.Helper()
	search, err := m.Start(t.Context(), env)
	must(t, err)
	reports := make([]report, steps)
	for i := range reports {
		var line bytes.Buffer
		env.Step++
		log := zerolog.New(&line)
		event := log.Log()
		_, err := search.Step(t.Context(), event)
		must(t, err)
		event.Send()
		must(t, json.Unmarshal(line.Bytes(), &reports[i]))
	}
	must(t, search.(method.Finisher).Finish(t.Context()))
	return search, reports
}
