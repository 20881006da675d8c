package rlloop

import (
	"math"
	"slices"
	"testing"

	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/lm/draft"
)

func tipOfTokens(sampled ...bool) tip {
	return tip{drafts: []draft.Draft{{Runs: []draft.Run{{Prompt: []int32{9}, Reply: make([]int32, len(sampled)), Sampled: sampled}}}}}
}

func TestTheLossWeighsOnlySampledTokens(t *testing.T) {
	batch := newTokenBatch([]tip{tipOfTokens(true), tipOfTokens(true, false, true, true)})
	for mean, logprob := range map[bool]float64{false: 0.75, true: 0.25} {
		o := objective{advantages: []float64{1, -1.5}, meanOverTokens: mean, klWeight: 1, entropyWeight: 2}
		each := lm.Terms{Logprob: logprob, KL: 0.25, Entropy: -0.5}
		if got, want := batch.weigh(batch.families[0][1], nil, o), []lm.Terms{each, {}, each, each}; !slices.Equal(got, want) {
			t.Errorf("mean over tokens %v: got %v, want %v", mean, got, want)
		}
	}
}

func TestARatioIsClippedOnlyWhereItWouldPay(t *testing.T) {
	batch := newTokenBatch([]tip{tipOfTokens(true)})
	run := batch.families[0][0]
	run.first = []lm.Terms{{Logprob: -1}}
	for _, c := range []struct{ advantage, ratio, want float64 }{
		{1, 1.1, -1.1}, {1, 1.3, 0}, {1, 0.5, -0.5}, {-1, 0.9, 0.9}, {-1, 0.7, 0}, {-1, 2, 2},
	} {
		got := batch.weigh(run, []lm.Terms{{Logprob: -1 + math.Log(c.ratio)}}, objective{advantages: []float64{c.advantage}, clip: 0.2})
		if math.Abs(got[0].Logprob-c.want) > 1e-12 {
			t.Errorf("%+v: the weight is %v", c, got[0].Logprob)
		}
	}
}

func TestClippingBoundsManyUpdatesOnOneBatch(t *testing.T) {
	moved := func(clip float64) float64 {
		teacher := &lmtest.Teacher{Tips: lmtest.Tips(4)}
		env := setUp(t, teacher, &lmtest.Student{Skill: lmtest.Skills(0.1, map[string]float64{"Tip 3": 0.9})})
		env.Updates, env.ClipRatio, env.LearningRate, env.Shots, env.Think = 30, clip, 0.1, new(0), false
		train(t, PRL, env, 1)
		return teacher.Policy()[3] / 0.25
	}
	if clipped, free := moved(0.2), moved(100); clipped < 1.2 || clipped > 1.8 || free < 2 {
		t.Errorf("the best tip became %.2f times as likely with clipping, and %.2f without", clipped, free)
	}
}
