package report

import (
	"fmt"
	"path/filepath"
	"testing"

	"tipster/eval"
	"tipster/task"
)

// rival was tested on three of the scene's rows, and gets the first right.
func rival(first *scene) *scene {
	s := newScene(first.t)
	s.dir, s.rollouts["test"] = filepath.Join(first.dir, "..", "rival"), s.rollouts["test"][:4]
	s.result.N, s.result.Learned.Score = 3, 1.0/3
	s.answer("test", "won", "yes", "no", "yes")
	return s
}

func TestRunsArePairedOnTheRowsThatBothHad(t *testing.T) {
	first := newScene(t)
	second := rival(first)
	second.manifest["student"] = "other"
	b := build(t, first.write(), second.write()).says("from the first 3 to the first 4", "different students", "!cannot be compared", "Examples fixed")
	want := eval.Gain([]task.Example{{ID: 0}, {ID: 1}, {ID: 2}}, []float64{1, 1, 1}, []float64{1, 0, 0})
	same(t, b.column("comparison-1-differences", 0, 2, 3, 4, 5), fmt.Sprint("rival ", want.Score, want.CI[0], want.CI[1], 3))
	b.table("run-2-reward")
}

func TestPairsUseTheRunsMetric(t *testing.T) {
	first := newScene(t)
	second := rival(first)
	first.result.Metric, second.result.Metric = "balanced-accuracy", "balanced-accuracy"
	second.result.Learned.Score = 0.25
	same(t, build(t, first.write(), second.write()).column("comparison-1-differences", 2), "-0.75")

	second.result.Learned.Score = 0.3 // which its rollouts do not give
	build(t, first.dir, second.write()).says("Not paired", "!Difference from")
}

func TestDifferentTestsAreNotCompared(t *testing.T) {
	for phrase, change := range map[string]func(*scene){
		"tested on different rows.":               func(s *scene) { s.manifest["hashes"] = object{"test": "other"} },
		"tested by different metrics.":            func(s *scene) { s.result.Metric = "macro-f1" },
		"tested with different verifiers":         func(s *scene) { s.manifest["match_case"] = true },
		"Unfinished, and so not compared: rival.": func(s *scene) { s.result = nil },
	} {
		first := newScene(t)
		second := rival(first)
		change(second)
		build(t, first.write(), second.write()).says(phrase, "!Difference from", "!Against")
	}
}

func TestManyRunsAreShownInBrief(t *testing.T) {
	var dirs []string
	for range mostInFull + 1 {
		dirs = append(dirs, newScene(t).write())
	}
	b := build(t, dirs...).says("each is shown in brief", "the same 4 rows", "Learned words.", "!Examples fixed")
	same(t, b.column("comparison-1-differences", 2), "0, 0, 0, 0")
}
