package rlloop

import (
	"context"

	"github.com/rs/zerolog"

	"tipster/lm/draft"
	"tipster/method"
)

// FreeForm is Free-Form Prompt RL (Learning to Teach, section 3.3): the teacher learns to write one
// tip for the whole task. Outside the paper preset:
//   - label tasks pay the logarithm of the right label's probability, not a sampled 0 or 1;
//   - the entropy bonus grows when entropy falls below a target;
//   - tips that are cut off or empty are penalised.
var FreeForm = method.Method{
	Teacher: true, Borderline: true,
	WithShots: inventingShots,
	Paper: []string{method.LearningToTeach, teacherOfLearningToTeach, `
		group_size = 16
		batch_size = 256
		entropy_weight = 0.05
		sampled_prompts = 3`},
	Cost: globalCost,
	Start: func(_ context.Context, env *method.Env) (method.Search, error) {
		return &freeForm{tipWriter(env, env.ShotsOr(0))}, nil
	},
}

// tipWriter's teacher answers the meta-prompt with a tip, and then invents so many demonstrations.
func tipWriter(env *method.Env, shots int) *global {
	b := briefFor(env, false)
	return &global{
		trainer: trainer{Env: env},
		script:  draft.Script{Messages: draft.Ask(b.ask[0]), Parts: []draft.Part{b.reply}},
		read:    func(d draft.Draft) tip { return tipOf(d, d.Texts[0]) },
		shots:   shots,
	}
}

// teacherOfLearningToTeach is what both of that paper's RL methods have in common (its Table 4).
const teacherOfLearningToTeach = `
	steps = 60
	steer = false
	cut_off_penalty = 0
	lora_rank = 32
	lora_alpha = 64
	lora_targets = ["q", "k", "v", "o"]
	learning_rate = 5e-5
	kl_weight = 0.01
	entropy_gain = 0`

type freeForm struct{ *global }

// Step is the paper's Algorithm 1.
func (f *freeForm) Step(ctx context.Context, event *zerolog.Event) (summary method.Summary, err error) {
	tips, err := f.try(ctx, 0, event)
	if err != nil {
		return summary, err
	}
	advantages, err := RLOO(rewardsOf(tips))
	if err != nil {
		return summary, err
	}
	if summary, err = f.update(ctx, tips, objective{advantages: advantages}, event); err != nil {
		return summary, err
	}
	return summary, f.drawIfDue(ctx)
}
