package rlloop

import (
	"math"
	"strings"
	"testing"

	"tipster/internal/lmtest"
	"tipster/lm/draft"
	"tipster/method"
	"tipster/task"
)

func TestTagsAndStructureEarnThePublishedRewards(t *testing.T) {
	format := tagFormat{&method.Env{Settings: method.Defaults()}}
	format.Steer = false
	for reply, want := range map[string]struct {
		prompt string
		bonus  float64
	}{
		"<think>a\nb</think>\n<answer> Be brief. </answer>":    {"Be brief.", 1.5},
		"<think>a</think><answer>Be brief.</answer> Thanks!":   {"Be brief.", 0.75},
		"<answer>Be brief.</answer><think>a</think>":           {"Be brief.", 0.75},
		"<think>a</think><answer>x</answer><answer>y</answer>": {"x", 0.375},
		"<think>a</think><answer>Be":                           {"", 0.5625},
		"Be brief.":                                            {"", 0},
	} {
		if got := format.read(draft.Draft{Texts: []draft.Text{{Text: reply}}}); got.prompt.Instruction != want.prompt || got.bonus != want.bonus {
			t.Errorf("%q gave %q and %v, want %+v", reply, got.prompt.Instruction, got.bonus, want)
		}
	}
	format.Think = false
	if got := format.read(draft.Draft{Texts: []draft.Text{{Text: "<answer>x</answer>"}}}); got.bonus != 1.5 {
		t.Errorf("with no reasoning asked for, an answer alone earned %v", got.bonus)
	}
}

func TestTagsWrittenForTheTeacherEarnNothing(t *testing.T) {
	format := tagFormat{&method.Env{Settings: method.Defaults()}}
	for stops, want := range map[[2]string]float64{{"\n", "\n"}: 0, {"", answerClose}: 0.1875, {thinkClose, answerClose}: 1.125} {
		if got := format.read(draft.Draft{Texts: []draft.Text{{Stop: stops[0]}, {Text: "x", Stop: stops[1]}}}); got.bonus != want {
			t.Errorf("%q earned %v, want %v", stops, got.bonus, want)
		}
	}
}

func TestThePublishedRewardIsTheSumOfFourAndScoresAnEmptyPrompt(t *testing.T) {
	teacher := &lmtest.Teacher{Tips: []string{"<think>a</think><answer>Good</answer>", "No tags"}}
	env := setUp(t, teacher, &lmtest.Student{Skill: lmtest.Skills(0, map[string]float64{"Good": 1})})
	env.Steer, env.ExactReward, env.CutOffPenalty, env.Shots = false, false, 0, new(0)
	search, reports := train(t, PRL, env, 1)
	for _, tip := range reports[0].Tips {
		if want := map[string]float64{"Good": 3.5, "": 1}[tip.Text]; math.Abs(tip.Reward-want) > 1e-12 {
			t.Errorf("%q earned %v, want %v", tip.Text, tip.Reward, want)
		}
	}
	if got := search.Candidates(); len(got) != 1 {
		t.Errorf("the candidates are %+v", got)
	}
}

func TestInventedExamplesAreBalancedWholeTurns(t *testing.T) {
	teacher := &lmtest.Teacher{Tips: append(lmtest.Tips(5000), "Cut"+lmtest.CutOff)}
	env := setUp(t, teacher, &lmtest.Student{Skill: lmtest.Skills(0.5, nil)})
	env.Shots = new(4)
	search, _ := train(t, FreeForm, env, 1)
	for _, candidate := range search.Candidates() {
		labels := ""
		for _, turn := range candidate.Policy.(task.Prompt).Demonstrations {
			labels += turn.Output
		}
		if strings.Count(labels, "yes") != 2 || strings.Count(labels, "no") != 2 {
			t.Errorf("%+v", candidate.Policy)
		}
	}
	texts := []draft.Text{{Text: "a"}, {Text: "a"}, {Text: "b", CutOff: true}, {}, {Text: "c"}}
	got := shotRequest{labels: strings.Fields("1 2 3 4 5")}.turns(draft.Draft{Texts: texts})
	if len(got) != 2 || got[1] != (task.Turn{Input: "c", Output: "5"}) {
		t.Errorf("of repeated, cut-off and empty examples, %v were kept", got)
	}
}
