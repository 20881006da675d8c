package teach

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/internal/property"
	"tipster/lm"
	"tipster/run"
	"tipster/task"
)

// newAuto is a run of the default method on a student that can reach 0.93, once its lean is gone.
func newAuto(t *testing.T, choices ...string) (*scene, *lmtest.Leaning) {
	t.Helper()
	s := newScene(t, append([]string{"method=auto", "budget=5m"}, choices...)...)
	student := &lmtest.Leaning{Student: *s.student, Sight: func([]lm.Message) float64 { return 1.5 }}
	s.Student, s.Task = student, lmtest.Task(t, 300, 100, 300)
	return s, student
}

func TestAutoTakesAwayTheStudentsLean(t *testing.T) {
	for _, c := range []struct {
		train, validation int
		budget            string
		least             float64
	}{{300, 100, "5m", 0.89}, {300, 100, "1m", 0.85}, {20, 10, "1m", 0.8}, {5, 2, "1m", 0.45}} {
		s, _ := newAuto(t, "budget="+c.budget)
		s.Task = lmtest.Task(t, c.train, c.validation, 300)
		if r := s.run(t); r.Learned.Score < c.least {
			t.Errorf("%+v: %+v", c, r)
		}
	}
}

func TestAutoFindsALayoutAndExportsIt(t *testing.T) {
	s, student := newAuto(t)
	student.Sight = func(request []lm.Message) float64 {
		if strings.HasPrefix(request[len(request)-1].Content, lmtest.BasePrompt) {
			return 2
		}
		return 0.5
	}
	r := s.run(t)
	learned, err := LoadPolicy(s.Out)
	must(t, err)
	want := task.Prompt{Instruction: r.Prompt, Demonstrations: r.Demonstrations, Placement: task.Each, Frame: r.Frame}
	if r.Learned.Score < 0.93 || learned.Policy.ID() != want.ID() || run.Has(s.Out, run.PromptFile) {
		t.Errorf("%+v was stored as %+v", r, learned.Policy)
	}

	fixed, other := newAuto(t, "placement=system")
	if other.Sight = student.Sight; fixed.run(t).Placement != "" {
		t.Error("it overruled the placement that was asked for")
	}
}

func TestAutoSpendsMoreOnASourceThatPays(t *testing.T) {
	turns := func(sight func(tip int) float64) (writers int) {
		s, student := newAuto(t, "budget=20m", "calibrate=false", "try_layouts=false", "try_teacher=false")
		s.mutator.Tips = lmtest.Tips(5000)
		student.Sight = func(request []lm.Message) float64 {
			tip := 0
			if at := strings.Index(request[0].Content, "Tip"); at >= 0 {
				_, _ = fmt.Sscanf(request[0].Content[at:], "Tip %d", &tip)
			}
			return sight(tip)
		}
		s.run(t)
		return strings.Count(readFile(t, s.Out, run.EventsFile), `"source":"reflection"`)
	}
	idle, paying := turns(func(int) float64 { return 1 }), turns(func(tip int) float64 { return 0.2 + float64(tip)/2000 })
	if idle == 0 || paying < 2*idle {
		t.Errorf("reflection had %d steps where it gained nothing, and %d where it gained most", idle, paying)
	}
}

func TestAutoKeepsTheBasePromptOnShuffledLabels(t *testing.T) {
	deployed := 0
	for seed := range 10 {
		s, _ := newAuto(t, fmt.Sprint("seed=", seed), "budget=2m")
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		for _, split := range [][]task.Example{s.Task.Train, s.Task.Validation, s.Task.Test} {
			random.Shuffle(len(split), func(i, j int) { split[i].Target, split[j].Target = split[j].Target, split[i].Target })
		}
		if r := s.run(t); r.BaseKept {
			wantNote(t, r, "no more than guesses would")
		} else {
			deployed++ // and any label gains over the base prompt's none
		}
	}
	if deployed > 1 {
		t.Errorf("%d of 10 runs claimed a gain", deployed)
	}
}

func TestAutoNeverGivesUpABetterBasePrompt(t *testing.T) {
	for seed := range 10 {
		s := newScene(t, "method=auto", "budget=1m", fmt.Sprint("seed=", seed))
		s.Task = lmtest.Task(t, 20, 10, 300)
		s.student.Skill = lmtest.Skills(0.6, map[string]float64{lmtest.BasePrompt: 0.95})
		if r := s.run(t); !r.BaseKept {
			t.Errorf("seed %d: %+v", seed, r)
		}
	}
}

func TestAutoHoldsToItsLimits(t *testing.T) {
	for choice, holds := range map[string]func(*Result) bool{
		"max_prompt_tokens=90": func(r *Result) bool { return r.PromptTokens <= 90 && r.PromptTokens > r.BaseTokens },
		"shots=3":              func(r *Result) bool { return len(r.Demonstrations) <= 3 },
		"shots=1":              func(r *Result) bool { return len(r.Demonstrations) == 1 },
		"steps=0":              func(r *Result) bool { return r.Steps == 0 && len(r.Demonstrations) > 0 },
	} {
		s, _ := newAuto(t, choice, "beat_chance=false")
		if r := s.run(t); r.BaseKept || !holds(r) {
			t.Errorf("%s: %+v", choice, r)
		}
	}

	s, student := newAuto(t)
	student.Context = 200
	if r := s.run(t); r.BaseKept || strings.Contains(fmt.Sprint(r.Notes), "did not fit") {
		t.Errorf("in a small context: %+v", r)
	}
}

// replier hides a student's probabilities, as an endpoint does.
type replier struct{ eval.Student }

func TestAutoNeedsOnlyReplies(t *testing.T) {
	s, student := newAuto(t)
	s.Student, s.Teacher, s.Mutator = replier{student}, nil, nil
	if r := s.run(t); r.Learned.Score < 0.85 {
		t.Errorf("%+v", r)
	}
}

func TestACapBarsLongerPromptsFromEveryFixedMethod(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		s := newRun("steps=3", "max_prompt_tokens=11")
		_, err := Run(t.Context(), s.Config)
		if varies := s.method().Varies; varies != nil && varies(s.Tuning) {
			wantError(t, err, "a prompt of its own")
			return
		}
		wantError(t, err, "the base prompt takes 12")
		s.MaxPromptTokens = 13
		if r := s.run(t); r.PromptTokens > 13 || r.BaseTokens != 12 {
			t.Errorf("%+v", r)
		}
	})
}

func TestOfPromptsThatTieTheShorterIsChosen(t *testing.T) {
	s := newScene(t, "steps=2")
	s.teacher.Tips = []string{"a b c d", "a b c d e", "a b", "a b c"}
	s.student.Skill = func(prompt, _ string) float64 {
		return float64(slices.Index([]bool{false, true}, prompt != lmtest.BasePrompt))
	}
	if r := s.run(t); r.Prompt != "a b" {
		t.Errorf("chose %q", r.Prompt)
	}
}

func TestAutoEndsWellOnAnyPoolAndInAnyRoom(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		s, _ := newAuto(t, "budget=1500calls", fmt.Sprint("seed=", rapid.IntRange(0, 99).Draw(r, "seed")))
		s.Task = lmtest.Task(t, rapid.IntRange(1, 24).Draw(r, "rows"), 4, 8)
		s.Task.Train[0].Target = rapid.SampledFrom(s.Task.Labels).Draw(r, "first label")
		s.MaxPromptTokens, s.Steps = rapid.IntRange(12, 90).Draw(r, "cap"), new(rapid.IntRange(0, 10).Draw(r, "steps"))
		const oneDemonstration = 12 + 14
		if result := s.run(t); result.PromptTokens > s.MaxPromptTokens ||
			s.MaxPromptTokens >= oneDemonstration && len(s.Task.Train) > 3 && !strings.Contains(readFile(t, s.Out, run.PromptsFile), `"assistant"`) {
			r.Errorf("%+v", result)
		}
	})
}

func TestAWriterWithNothingToOfferDoesNotEndTheRun(t *testing.T) {
	s, _ := newAuto(t, "budget=20000calls")
	s.teacher.Tips, s.mutator.Tips = []string{"Never ending" + lmtest.CutOff}, []string{""}
	if r := s.run(t); r.Rollouts < 19000 {
		t.Errorf("%+v", r)
	}
}

func TestAWinnerNeedNotBeatChanceOnRowsOfOneLabel(t *testing.T) {
	s, _ := newAuto(t, "calibrate=false")
	s.Task.Validation = slices.DeleteFunc(s.Task.Validation, func(e task.Example) bool { return e.Target == "no" })
	if r := s.run(t); r.BaseKept {
		t.Errorf("%+v", r)
	}
}
