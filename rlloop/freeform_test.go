package rlloop

import (
	"math"
	"slices"
	"strings"
	"testing"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/method"
	"tipster/task"
)

func TestEachMethodTeachesTheBestTipUnderEitherReward(t *testing.T) {
	for name, m := range map[string]method.Method{"freeform": FreeForm, "per-problem": PerProblem, "prl": PRL} {
		for _, exact := range []bool{true, false} {
			teacher := &lmtest.Teacher{Tips: lmtest.Tips(10)}
			env := setUp(t, teacher, &lmtest.Student{Skill: lmtest.Skills(0.3, map[string]float64{"Tip 3": 0.9})})
			env.ExactReward, env.Shots, env.Think = exact, new(0), false
			train(t, m, env, 40)
			if p := teacher.Policy()[3]; p < 0.4 {
				t.Errorf("%s, exact %v: the best tip's probability went from 0.1 to %.2f", name, exact, p)
			}
		}
	}
}

func TestHeldEntropyPreventsCollapse(t *testing.T) {
	final := func(gain float64) (share float64) {
		env := setUp(t, &lmtest.Teacher{Tips: lmtest.Tips(10)}, &lmtest.Student{Skill: lmtest.Skills(0.4, map[string]float64{"Tip 3": 0.9})})
		env.EntropyGain = gain
		_, reports := train(t, FreeForm, env, 60)
		return reports[59].Entropy / reports[0].Entropy
	}
	if held, free := final(method.Defaults().EntropyGain), final(0); held < 0.55 || free > 0.3 {
		t.Errorf("entropy ended at %.2f of the first step's when held, and %.2f when not", held, free)
	}
}

func TestEntropyWeight(t *testing.T) {
	s := method.RLSettings{EntropyWeight: 0.05, EntropyTarget: 0.7, EntropyGain: 10}
	var held heldEntropy
	for _, c := range []struct{ entropy, want float64 }{{math.NaN(), 0.05}, {2, 0.05}, {1.4, 0.05}, {0.7, 5}, {math.Inf(1), 5}} {
		if held.observe(c.entropy); math.Abs(held.weight(s)-c.want) > 1e-9 {
			t.Errorf("after %v the weight is %v, want %v", c.entropy, held.weight(s), c.want)
		}
	}
}

func TestUnfinishedTipsArePenalisedAndNeverCandidates(t *testing.T) {
	teacher := &lmtest.Teacher{Tips: []string{"Whole", "Cut" + lmtest.CutOff, " \n"}}
	student := &lmtest.Student{Skill: lmtest.Skills(0.7, nil)}
	env := setUp(t, teacher, student)
	f, _ := train(t, FreeForm, env, 10)
	if p := teacher.Policy(); p[0] < p[1] || p[1] < p[2] {
		t.Errorf("the policy is %v; want whole, then cut off, then empty", p)
	}
	if got := f.Candidates(); len(got) != 1 || got[0].Policy.(task.Prompt).Instruction != "Whole" || math.Abs(got[0].Score-0.7) > 1e-9 {
		t.Errorf("candidates: %+v", got)
	}
	for _, batch := range student.Batches {
		if len(batch) > 2*env.BatchSize {
			t.Errorf("%d calls for two distinct tips", len(batch))
		}
	}
}

func TestANonFiniteStepIsSkipped(t *testing.T) {
	env := setUp(t, &lmtest.Teacher{Tips: lmtest.Tips(5), Refuse: map[int]bool{2: true}}, &lmtest.Student{Skill: lmtest.Skills(0.5, nil)})
	_, reports := train(t, FreeForm, env, 3)
	for i, report := range reports {
		if report.Refused != (i == 1) {
			t.Errorf("step %d: refused is %v", i+1, report.Refused)
		}
	}
}

func TestEvidenceAllowsForAnEasyBatch(t *testing.T) {
	var l ledger
	for step, rewards := range [][2]float64{{0.3, 0.3}, {0.3, 0.6}, {0.7, 0.7}, {0.3, 0.3}} {
		texts := [][2]string{{"a", "b"}, {"c", "good"}, {"lucky", "d"}, {"e", "f"}}[step]
		cells := [][]float64{{rewards[0] - 0.3, rewards[0] + 0.3}, {rewards[1] - 0.3, rewards[1] + 0.3}}
		l.add(step+1, []tip{{prompt: task.Prompt{Instruction: texts[0]}, reward: rewards[0]}, {prompt: task.Prompt{Instruction: texts[1]}, reward: rewards[1]}}, 2, batchShare(cells))
	}
	best := slices.MaxFunc(l.candidates(), func(a, b eval.Candidate) int { return int(math.Copysign(1, a.Evidence-b.Evidence)) })
	if best.Policy.(task.Prompt).Instruction != "good" {
		t.Errorf("%+v has the most evidence", best)
	}
}

func TestPerProblemComparesTipsWithinAProblem(t *testing.T) {
	teacher := &lmtest.Teacher{Tips: lmtest.Tips(10)}
	env := setUp(t, teacher, &lmtest.Student{Skill: func(_, input string) float64 { return float64(len(input)%2) * 0.9 }})
	env.EntropyWeight, env.EntropyGain = 0, 0
	train(t, PerProblem, env, 2)
	for _, sequence := range teacher.Sequences {
		if sequence.Weights[0].Logprob != 0 {
			t.Fatalf("a tip earned %v for the problem that it was given", sequence.Weights[0].Logprob)
		}
	}
	first, other := teacher.Requests[0].Messages[0].Content, teacher.Requests[env.GroupSize].Messages[0].Content
	if first != teacher.Requests[env.GroupSize-1].Messages[0].Content || first == other || !strings.Contains(first, "train ") {
		t.Errorf("the teacher was asked %q and %q", first, other)
	}
}

func TestPromptSelectionDrawsOnSchedule(t *testing.T) {
	for every, want := range map[int][]int{0: {5}, 2: {2, 4, 5}, 5: {5}} {
		env := setUp(t, &lmtest.Teacher{Tips: lmtest.Tips(50)}, &lmtest.Student{Skill: lmtest.Skills(0.5, nil)})
		env.KeepTips, env.SelectEvery, env.SelectPrompts = false, every, 3
		search, _ := train(t, PRL, env, 5)
		var steps []int
		for _, candidate := range search.Candidates() {
			steps = append(steps, candidate.Step)
		}
		if len(steps) != 3*len(want) || !slices.Equal(slices.Compact(steps), want) {
			t.Errorf("every %d: drew at the steps %v", every, steps)
		}
	}
}

func TestRematchesFirmUpTheLeadersAndAreNotTrainedOn(t *testing.T) {
	teacher := &lmtest.Teacher{Tips: lmtest.Tips(5000)}
	env := setUp(t, teacher, &lmtest.Student{Skill: func(tip, _ string) float64 { return float64(tip[len(tip)-1]-'0') / 10 }})
	env.Rematches, env.LearningRate = 2, 0
	search, _ := train(t, FreeForm, env, 5)
	most := slices.MaxFunc(search.Candidates(), func(a, b eval.Candidate) int { return a.Rows - b.Rows })
	if most.Rows < 3*env.BatchSize || most.Score < 0.79 || len(teacher.Sequences) != 5*env.GroupSize {
		t.Errorf("%+v met the most rows, and %d tips were trained on", most, len(teacher.Sequences))
	}
}
