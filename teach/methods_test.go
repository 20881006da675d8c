package teach

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tipster/eval"
	"tipster/internal/lmtest"
)

// The student does well when its prompt holds the planted tip, or as a demonstration one of every
// tenth training row.
var plantedPrompt = regexp.MustCompile(`(?m)` + planted + `\b|^train \d*9 no$`)

// eachMethod runs a test on every method, with scripted models that offer 30 tips at random.
func eachMethod(t *testing.T, test func(t *testing.T, newRun func(settings ...string) *scene)) {
	for _, name := range Methods() {
		t.Run(name, func(t *testing.T) {
			test(t, func(settings ...string) *scene {
				settings = append([]string{"method=" + name}, settings...)
				if name == "fixed" {
					settings = append(settings, "prompt="+planted)
				}
				s := newScene(t, settings...)
				s.teacher.Tips, s.mutator.Tips = lmtest.Tips(30), lmtest.Tips(30)
				s.student.Skill = func(prompt, _ string) float64 {
					if plantedPrompt.MatchString(prompt) {
						return 0.9
					}
					return 0.5
				}
				return s
			})
		})
	}
}

func TestEveryMethodFindsThePlantedPromptAndStoresIt(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		s := newRun("budget=12000calls")
		if s.method().Teacher || s.method().Mutator {
			s.Shots = new(0) // or a demonstration could stand in for the tip
		}
		r := s.run(t)
		if r.BaseKept || r.GainCI[0] <= 0 || r.Policy == "" && !plantedPrompt.MatchString(readPrompt(t, s)) {
			t.Fatalf("%+v", r)
		}
		if again := s.rescore(t, r.N); again != r.Learned.Score {
			t.Errorf("the stored policy scores %v, but the run reported %v", again, r.Learned.Score)
		}
	})
}

func TestNoMethodReportsAGainWithNoSignal(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		claimed := 0
		for seed := range 6 {
			s := newRun("budget=2000calls", fmt.Sprint("seed=", seed))
			s.student.Skill, s.Task.BasePrompt = lmtest.Skills(0.5, nil), fmt.Sprint("Base ", seed)
			if s.run(t).GainCI[0] > 0 {
				claimed++
			}
		}
		if claimed > 1 { // one run in 40 may, by chance
			t.Errorf("%d of 6 runs claimed a gain", claimed)
		}
	})
}

func TestEveryMethodKeepsToItsBudgetAndItsSplits(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		for budget, spent := range map[string]func(*scene, *Result) float64{
			"2m":        func(s *scene, _ *Result) float64 { return s.clock.Passed.Seconds() / 120 },
			"3000calls": func(_ *scene, r *Result) float64 { return float64(r.Rollouts) / 3000 },
		} {
			s := newRun("budget=" + budget)
			s.teacher.Tips, s.mutator.Tips = lmtest.Tips(5000), lmtest.Tips(5000)
			r := s.run(t)
			if share := spent(s, r); share > 1.05 || share < 0.9 && r.Steps > 0 && !strings.Contains(fmt.Sprint(r.Notes), "ended") {
				t.Errorf("spent %.3f of %s: %+v", share, budget, r)
			}
			var order []string
			for _, call := range slices.Concat(s.student.Batches...) {
				order = append(order, strings.Fields(call.Input)[0])
			}
			if got := strings.Join(slices.Compact(order), " "); !regexp.MustCompile(`^(validation )?(train )?(validation )?test$`).MatchString(got) {
				t.Errorf("the splits were read in the order %s", got)
			}
			if perBatch := r.Rollouts / len(s.student.Batches); perBatch < 16 {
				t.Errorf("the student got %d requests at a time", perBatch)
			}
		}
	})
}

func TestEveryMethodRunsItsPresets(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		presets := []string{PaperPreset}
		if newRun().method().Mixes {
			_, err := resolve("preset=paper")
			wantError(t, err, "no presets", "--method")
			return
		}
		for name := range newRun().method().Variants {
			presets = append(presets, name)
		}
		for _, preset := range presets {
			s := newRun("preset="+preset, "steps=2")
			s.Task = lmtest.Task(t, 400, 40, 50)
			if r := s.run(t); r.N != 50 || r.Steps != 2 && s.method().Cost(s.Tuning).Calls > 0 {
				t.Errorf("%s: %+v", preset, r)
			}
		}
	})
}

func TestEveryMethodRepeatsItself(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		a, b := newRun("steps=3"), newRun("steps=3")
		a.run(t)
		if b.run(t); readFile(t, a.Out, "prompts.jsonl") != readFile(t, b.Out, "prompts.jsonl") {
			t.Error("the same seed gave other candidates")
		}
	})
}

func TestTheAdvisedBudgetPaysForWholeSplits(t *testing.T) {
	eachMethod(t, func(t *testing.T, newRun func(...string) *scene) {
		s := newRun("whole_splits=true", "budget=200calls")
		_, err := Run(t.Context(), s.Config)
		wantError(t, err, "the whole of validation and test")
		words := strings.Fields(err.Error())
		for _, s.Budget = range []string{words[len(words)-1], "6000calls"} {
			s.Out = t.TempDir()
			limit, _ := eval.ParseLimit(s.Budget)
			if r := s.run(t); r.Rollouts > limit.Calls || r.N != len(s.Task.Test) || r.Steps == 0 && s.method().Cost(s.Tuning).Calls > 0 {
				t.Errorf("%s: %+v", s.Budget, r)
			}
		}
	})
}
