package rlloop

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/task"
)

func setUp(t *testing.T, teacher *lmtest.Teacher, student *lmtest.Student) *FreeForm {
	t.Helper()
	learner, err := teacher.NewLearner(lm.LoRA{})
	if err != nil {
		t.Fatal(err)
	}
	e := &eval.Evaluator{Task: lmtest.Task(t, 400, 2, 2), Student: student, Budget: eval.NewBudget(eval.Limit{}, time.Now)}
	f := &FreeForm{Settings: Defaults(), Teacher: learner, Evaluator: e, Batches: NewBatches(e.Task.Train, true, 1)}
	f.LearningRate = 0.5
	return f
}

func train(t *testing.T, f *FreeForm, steps int) (reports []Report) {
	t.Helper()
	for range steps {
		report, err := f.Step(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		reports = append(reports, report)
	}
	return reports
}

func TestTheTeacherLearnsTheBestTipUnderEitherReward(t *testing.T) {
	for _, exact := range []bool{true, false} {
		teacher := &lmtest.Teacher{Tips: lmtest.Tips(10)}
		f := setUp(t, teacher, &lmtest.Student{Skill: lmtest.Skills(0.4, map[string]float64{"Tip 3": 0.9})})
		f.ExactReward = exact
		train(t, f, 30)
		if p := teacher.Policy()[3]; p < 0.4 {
			t.Errorf("exact %v: the best tip's probability went from 0.1 to %.2f", exact, p)
		}
	}
}

func TestHeldEntropyPreventsCollapse(t *testing.T) {
	final := func(gain float64) (share float64) {
		f := setUp(t, &lmtest.Teacher{Tips: lmtest.Tips(10)}, &lmtest.Student{Skill: lmtest.Skills(0.4, map[string]float64{"Tip 3": 0.9})})
		f.EntropyGain = gain
		reports := train(t, f, 60)
		return reports[59].Entropy / reports[0].Entropy
	}
	if held, free := final(Defaults().EntropyGain), final(0); held < 0.55 || free > 0.3 {
		t.Errorf("entropy ended at %.2f of the first step's when held, and %.2f when not", held, free)
	}
}

func TestEntropyWeight(t *testing.T) {
	s := Settings{EntropyWeight: 0.05, EntropyTarget: 0.7, EntropyGain: 10}
	var held heldEntropy
	for _, c := range []struct{ entropy, want float64 }{{math.NaN(), 0.05}, {2, 0.05}, {1.4, 0.05}, {0.7, 5}, {math.Inf(1), 5}} {
		if held.observe(c.entropy); math.Abs(held.weight(s)-c.want) > 1e-9 {
			t.Errorf("after %v the weight is %v, want %v", c.entropy, held.weight(s), c.want)
		}
	}
}

func TestLossSumsLogprobsAndAveragesTheRest(t *testing.T) {
	tips := []Tip{{sampled: lm.Reply{PromptIDs: []int32{9}, IDs: []int32{1}}}, {sampled: lm.Reply{PromptIDs: []int32{9}, IDs: []int32{2, 3, 4}}}}
	got := loss(tips, []float64{1, -1}, 1, 2)
	for g, logprob := range []float64{-0.5, 0.5} {
		want := slices.Repeat([]lm.Terms{{Logprob: logprob, KL: 0.25, Entropy: -0.5}}, len(tips[g].sampled.IDs))
		if !slices.Equal(got[g].Weights, want) || !slices.Equal(got[g].Reply, tips[g].sampled.IDs) || got[g].Prompt[0] != 9 {
			t.Errorf("tip %d: %+v, want weights %v", g, got[g], want)
		}
	}
}

func TestUnfinishedTipsArePenalisedAndNeverCandidates(t *testing.T) {
	teacher := &lmtest.Teacher{Tips: []string{"Whole", "Cut" + lmtest.CutOff, " \n"}}
	student := &lmtest.Student{Skill: lmtest.Skills(0.7, nil)}
	f := setUp(t, teacher, student)
	train(t, f, 10)
	if p := teacher.Policy(); p[0] < p[1] || p[1] < p[2] {
		t.Errorf("the policy is %v; want whole, then cut off, then empty", p)
	}
	if got := f.Candidates(); len(got) != 1 || got[0].Prompt.Instruction != "Whole" || math.Abs(got[0].Score-0.7) > 1e-9 {
		t.Errorf("candidates: %+v", got)
	}
	for _, batch := range student.Batches {
		if len(batch) > 2*f.BatchSize {
			t.Errorf("%d calls for two distinct tips", len(batch))
		}
	}
}

func TestANonFiniteStepIsSkipped(t *testing.T) {
	f := setUp(t, &lmtest.Teacher{Tips: lmtest.Tips(5), Refuse: map[int]bool{2: true}}, &lmtest.Student{Skill: lmtest.Skills(0.5, nil)})
	for i, report := range train(t, f, 3) {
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
		l.add(step+1, []Tip{{Text: texts[0], Reward: rewards[0]}, {Text: texts[1], Reward: rewards[1]}}, 2, batchShare(cells))
	}
	best := slices.MaxFunc(l.candidates(), func(a, b eval.Candidate) int { return int(math.Copysign(1, a.Evidence-b.Evidence)) })
	if best.Prompt.Instruction != "good" {
		t.Errorf("%+v has the most evidence", best)
	}
}

func TestTipText(t *testing.T) {
	for reply, want := range map[string]string{
		"\n\n Be brief.\n\nThis is better.": "Be brief.",
		"One\ntwo":                          "One\ntwo",
		`"Be brief."`:                       "Be brief.",
		`"Say "yes" or "no"."`:              `Say "yes" or "no".`,
		`"yes" or "no"`:                     `"yes" or "no"`,
		`Say "no"`:                          `Say "no"`,
		`""`:                                "",
	} {
		if text, _ := cutTip(reply, "\n\n"); unquote(text) != want {
			t.Errorf("%q gave %q, want %q", reply, unquote(text), want)
		}
	}
}

func TestTheMetaPromptKeepsTheUsersTextAsText(t *testing.T) {
	const base = "Use {labels} and {{.X}} %s"
	for labels, given := range map[string]task.Task{
		"{base} or b":  {Labels: []string{"{base}", "b"}},
		"a b, c or d":  {Labels: []string{"a b", "c", "d"}},
		"<answer>":     {VerifierName: "countdown"},
		"a job to do.": {},
	} {
		given.BasePrompt = base
		b := Settings{}.brief(&given)
		if got := b.ask + b.opening; strings.Count(got, base) != 1 || !strings.Contains(got, labels) {
			t.Errorf("got %q", got)
		}
	}
	if got := (Settings{MetaPrompt: "Improve: {base}"}).brief(&task.Task{BasePrompt: "x"}); got != (brief{ask: "Improve: x"}) {
		t.Errorf("the user's own meta-prompt gave %q", got)
	}
}

func TestOneWordIsNotAskedOfLongerLabels(t *testing.T) {
	for labels, want := range map[string]bool{"spam,ham": true, "spam,not spam": false} {
		if b := (Settings{}).brief(&task.Task{Labels: strings.Split(labels, ",")}); strings.Contains(b.ask, "one-word") != want {
			t.Errorf("%s: asked %q", labels, b.ask)
		}
	}
}
