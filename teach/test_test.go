package teach

import (
	"math"
	"os"
	"testing"
	"time"

	"tipster/internal/lmtest"
)

func TestThePapersFiguresChooseNothing(t *testing.T) {
	plain, traced := newScene(t, "steps=6"), newScene(t, "steps=6", "sampled_prompts=3", "test_every=2")
	want, got := plain.run(t), traced.run(t)
	if got.Prompt != want.Prompt || got.Learned.Score != want.Learned.Score || len(got.Sampled.Each) != 3 || want.Sampled != nil {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if curve := readEvents(t, traced.Out, "curve"); len(curve) != 3 || string(curve[2]["step"]) != "6" {
		t.Errorf("the curve is %s", curve)
	}
}

func TestTheLastPointsOfTheCurveCanBeReported(t *testing.T) {
	s := newScene(t, "method=per-problem", "steps=8", "sampled_prompts=1", "test_every=2", "report_last=3", "test_rows=40")
	r, sum := s.run(t), 0.0
	for _, point := range readLines[struct {
		Event string
		Step  int
		Score float64
	}](t, readFile(t, s.Out, "events.jsonl")) {
		if point.Event == "curve" && point.Step > 2 {
			sum += point.Score
		}
	}
	if len(r.Sampled.Each) != 3 || math.Abs(r.Sampled.Mean-sum/3) > 1e-9 {
		t.Errorf("reported %+v; the last three points add up to %v", r.Sampled, sum)
	}
}

func TestWithoutSelectionAWorsePromptIsTestedAndFlagged(t *testing.T) {
	s := newScene(t, "method=fixed", "prompt=Poor.", "select=false")
	s.student.Skill = lmtest.Skills(0.9, map[string]float64{"Poor.": 0.2})
	r := s.run(t)
	if wantNote(t, r, "worse than the base prompt"); r.Prompt != "Poor." || r.GainCI[1] >= 0 {
		t.Errorf("%+v", r)
	}
}

func TestAFirstStepThatShowsNothingInTimeFailsTheRun(t *testing.T) {
	s := newScene(t, "budget=1m")
	s.Progress = func(p Progress) {
		if p.Phase == Training {
			s.clock.Passed += time.Minute
		}
	}
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, "ran out before the first step")
}

func TestAPreviewForecastsTheRunAndWritesNothing(t *testing.T) {
	s := newScene(t, "steps=10", "learning_rate=0")
	s.teacher.Tips, s.teacher.PerStep = lmtest.Tips(5000), 3*time.Second
	f, err := Preview(t.Context(), s.Config)
	must(t, err)
	if _, err := os.Stat(s.Out); err == nil {
		t.Error("the folder was made")
	}
	r := s.run(t)
	if f.Steps != 10 || f.TestRows != r.N || math.Abs(float64(f.Calls)/float64(r.Rollouts)-1) > 0.15 || math.Abs(f.Time.Seconds()/r.Seconds-1) > 0.15 {
		t.Errorf("forecast %+v for %+v", f, r)
	}
}

func TestSettingsForOtherMethodsAreNotPassedOver(t *testing.T) {
	_, err := Stored(newScene(t, "prompt=Mine.").Config)
	wantError(t, err, "--base-prompt")
	_, err = Stored(newScene(t, "method=fixed").Config)
	wantError(t, err, "needs a prompt")
	wantNote(t, newScene(t, "method=knn-shot", "beam=7", "sampled_prompts=2").run(t), "no use for sampled_prompts, learning_rate, beam.")
}

func TestATeacherThatIsStillLearningItsTagsIsNotIdle(t *testing.T) {
	s := newScene(t, "method=prl", "preset=paper", "budget=10m", "learning_rate=0.001")
	s.Task, s.teacher.Tips = lmtest.Task(t, 20, 10, 10), []string{"<think>", "nothing"}
	r := s.run(t)
	if wantNote(t, r, "no <answer> tags"); r.Steps < 100 {
		t.Errorf("it stopped after %d steps", r.Steps)
	}
}

func TestAFailedTestKeepsWhatWasChosen(t *testing.T) {
	s := newScene(t, "method=knn-shot", "select=false")
	s.Task.Test[0].Target = "no label"
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, "test.csv, line 2")
	_, err = LoadPolicy(s.Out)
	must(t, err)
}

func TestDefaultSizesShrinkToFitASlowStudent(t *testing.T) {
	s := newScene(t, "method=prl", "budget=10m")
	s.student.PerCall = 3 * time.Second
	r := s.run(t)
	if wantNote(t, r, "To fit the budget"); r.Steps < wantedSteps || r.Seconds > 630 {
		t.Errorf("%+v", r)
	}
	if stored, err := Stored(s.Config); stored == nil {
		t.Errorf("the run is not found again: %v", err)
	}
	s.BatchSize, s.Out = 17, t.TempDir()
	_, err := Run(t.Context(), s.Config)
	wantError(t, err, "too small for one step")
}
