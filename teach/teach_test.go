package teach

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"tipster/internal/lmtest"
)

func TestThePlantedPromptIsFound(t *testing.T) {
	s := newScene(t, "budget=5m")
	var reports []Progress
	s.Progress = func(p Progress) { reports = append(reports, p) }
	r := s.run(t)
	if r.Prompt != planted || r.BaseKept || r.GainCI[0] <= 0 || !r.GainCI.Contains(0.4) || !r.Learned.CI.Contains(0.9) || r.N < 300 || *r.Majority > 0.51 {
		t.Errorf("%+v", r)
	}
	if r.Rollouts != len(slices.Concat(s.student.Batches...)) || r.Steps != s.teacher.Steps || !s.teacher.Closed {
		t.Errorf("%d rollouts and %d steps are not what the models saw, or the learner is open", r.Rollouts, r.Steps)
	}
	for i, p := range reports[1:] {
		if p.Done < reports[i].Done || (p.Done == 1) != (i+2 == len(reports)) {
			t.Fatalf("progress went from %+v to %+v", reports[i], p)
		}
	}
}

func TestTheControlSelectsButDoesNotLearn(t *testing.T) {
	s := newScene(t, "steps=25", "learning_rate=0")
	if r, policy := s.run(t), s.teacher.Policy(); r.Prompt != planted || slices.Min(policy) != slices.Max(policy) {
		t.Errorf("chose %q with the policy %v", r.Prompt, policy)
	}
}

func TestNoSignalShowsNoGain(t *testing.T) {
	const runs = 20
	claimed := 0
	for seed := range runs {
		s := newScene(t, "budget=2000calls", fmt.Sprint("seed=", seed))
		s.student.Skill, s.Task.BasePrompt, s.teacher.Tips = lmtest.Skills(0.5, nil), fmt.Sprint("Base ", seed), lmtest.Tips(500)
		switch r := s.run(t); {
		case r.BaseKept:
			wantNote(t, r, "base prompt is kept")
		case r.GainCI.Contains(0):
			wantNote(t, r, "includes zero")
		case r.Gain > 0:
			claimed++
		}
	}
	if claimed > 2 { // one run in 40 may, by chance
		t.Errorf("%d of %d runs claimed a gain", claimed, runs)
	}
}

func TestTheBasePromptIsKeptAndTheReasonGiven(t *testing.T) {
	for want, arrange := range map[string]func(*scene){
		"already right":      func(s *scene) { s.student.Skill = lmtest.Skills(1, nil) },
		"no other beat":      func(s *scene) { s.student.Skill = lmtest.Skills(0, nil) },
		"empty or cut off":   func(s *scene) { s.teacher.Tips = []string{"", "Tip" + lmtest.CutOff} },
		"no other was fit":   func(s *scene) { s.teacher.Tips = []string{lmtest.BasePrompt} },
		"nothing new to sco": func(s *scene) { s.teacher.Tips, s.Steps, s.Budget = []string{""}, nil, "1000calls" },
	} {
		s := newScene(t, "steps=3")
		arrange(s)
		r := s.run(t)
		wantNote(t, r, want)
		if !r.BaseKept || r.Prompt != lmtest.BasePrompt || r.Gain != 0 || r.GainCI != [2]float64{} || r.Steps < 3 {
			t.Errorf("%s: %+v", want, r)
		}
	}
}

func TestEachSplitIsReadOnlyInItsTurn(t *testing.T) {
	s := newScene(t, "budget=5m")
	r := s.run(t)
	var order []string
	for _, batch := range s.student.Batches {
		for _, call := range batch {
			order = append(order, strings.Fields(call.Input)[0])
		}
	}
	if order = slices.Compact(order); !slices.Equal(order, []string{"validation", "train", "validation", "test"}) {
		t.Errorf("the splits were read in the order %v", order)
	}
	if last := s.student.Batches[len(s.student.Batches)-1]; last[0].Instruction != lmtest.BasePrompt || last[len(last)/2].Instruction != r.Prompt {
		t.Errorf("the test was not of the base prompt and the chosen one")
	}
}

func TestBudgetsHold(t *testing.T) {
	for _, c := range []struct {
		budget  string
		limit   float64
		sampled bool
		slowing bool
	}{
		{budget: "2m", limit: 120}, {budget: "5m", limit: 300}, {budget: "5m", limit: 300, sampled: true},
		{budget: "5m", limit: 300, slowing: true}, {budget: "1000calls", limit: 1000}, {budget: "4000calls", limit: 4000, sampled: true},
	} {
		s := newScene(t, "budget="+c.budget, "learning_rate=0")
		s.student.Skill = lmtest.Skills(0.6, map[string]float64{lmtest.BasePrompt: 0.3})
		if c.sampled {
			s.Task.Sampling.Temperature = 0.6
		}
		if c.slowing {
			s.Progress = func(p Progress) { s.student.PerCall = time.Duration(50e6 * (1 + p.Done)) }
		}
		spent := func(calls int, seconds float64) float64 {
			if strings.HasSuffix(c.budget, "calls") {
				return float64(calls) / c.limit
			}
			return seconds / c.limit
		}
		r, heldOut := s.run(t), 0
		for _, call := range slices.Concat(s.student.Batches...) {
			if !strings.HasPrefix(call.Input, "train") {
				heldOut++
			}
		}
		all, share := spent(r.Rollouts, s.clock.Passed.Seconds()), spent(heldOut, float64(heldOut)*0.05)
		if step := (all - share) / float64(r.Steps); all < 0.9 || all > 1.05 || share > 0.25+step {
			t.Errorf("%+v: spent %.3f of the budget, and %.3f on held-out rows", c, all, share)
		}
	}
}

func TestATooSmallBudgetIsRefusedAndItsAdviceWorks(t *testing.T) {
	for _, budget := range []string{"100calls", "3s"} {
		s := newScene(t, "budget="+budget)
		_, err := Run(t.Context(), s.Config)
		wantError(t, err, "too small for one step")
		if s.teacher.Steps > 0 {
			t.Error("the teacher was trained")
		}
		words := strings.Fields(err.Error())
		s.Budget = words[len(words)-1]
		if r := s.run(t); r.Steps < 1 {
			t.Errorf("%s gave %d steps", s.Budget, r.Steps)
		}
	}
}

func TestStepsAloneDoNotDependOnTheClock(t *testing.T) {
	var seen []string
	for _, perCall := range []time.Duration{0, time.Hour} {
		s := newScene(t, "steps=12")
		s.student.PerCall, s.Task.Sampling.Temperature, s.BorderlineShare = perCall, 0.6, 0.3
		r := s.run(t)
		if r.Steps != 12 || r.N != s.TestRows || len(readFile(t, s.Out, "splits/pool.jsonl")) == 0 {
			t.Errorf("%+v", r)
		}
		seen = append(seen, fmt.Sprint(s.student.Batches, s.teacher.Policy(), r.Prompt))
	}
	if seen[0] != seen[1] {
		t.Error("a slower student changed the run")
	}
}

func TestABudgetEndsStepsEarly(t *testing.T) {
	wantNote(t, newScene(t, "steps=100", "budget=1m").run(t), "of the 100 steps")
}

func TestTimeTooShortForAnotherStepGoesToTheTest(t *testing.T) {
	s := newScene(t, "budget=5m")
	s.Task, s.teacher.PerStep = lmtest.Task(t, 400, 500, 3000), 80*time.Second
	if r := s.run(t); r.Seconds < 285 || r.Seconds > 300 {
		t.Errorf("%d steps and %d test rows took %v s", r.Steps, r.N, r.Seconds)
	}
}

func TestZeroStepsGiveTheUntrainedTeacher(t *testing.T) {
	s := newScene(t, "steps=0")
	s.teacher.Tips = []string{"Tip 1", planted}
	if r := s.run(t); r.Steps != 0 || s.teacher.Steps != 0 || r.Prompt != planted {
		t.Errorf("%+v", r)
	}
}

func TestTheContext(t *testing.T) {
	s := newScene(t, "steps=10")
	s.Task.Test[5].Input = strings.Repeat("long ", 20) + "no"
	s.student.Context = 110
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, "test.csv, line 7", "context")
	if len(s.student.Batches) > 0 {
		t.Error("the student ran before the row was found")
	}

	s.student.Context, s.teacher.Tips = 115, []string{"A longer instruction."}
	s.student.Skill = lmtest.Skills(0.9, map[string]float64{lmtest.BasePrompt: 0.2})
	wantNote(t, s.run(t), "did not fit")
}

func TestARefusedUpdateIsReported(t *testing.T) {
	s := newScene(t, "steps=3")
	s.teacher.Refuse = map[int]bool{1: true}
	wantNote(t, s.run(t), "1 of the updates")
	if steps := readEvents(t, s.Out, "step"); len(steps) != 3 || string(steps[0]["refused"]) != "true" {
		t.Errorf("the steps logged: %s", steps)
	}
}
