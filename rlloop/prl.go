package rlloop

import (
	"context"

	"github.com/rs/zerolog"

	"tipster/method"
)

// PRL is Prompts from Reinforcement Learning: the teacher reasons, then refines the base prompt, and
// is trained by GRPO on the form of its reply and on the student's. Outside the paper preset:
//   - its tags are opened and closed for it, and only those that it writes itself earn a reward;
//   - on label tasks it invents demonstration turns, and the exact reward stands for both of the student's;
//   - the prompts of every step are candidates.
var PRL = method.Method{
	Teacher: true,
	Defaults: inventingShots + `
		kl_weight = 0.04
		entropy_weight = 0
		entropy_gain = 0`,
	Paper: []string{method.PRL, `
		budget = "48h"
		steer = false
		cut_off_penalty = 0
		group_size = 4
		batch_size = 100
		tip_temperature = 0.9
		lora_rank = 8
		lora_alpha = 32
		lora_targets = ["q", "k", "v", "o", "gate", "up", "down"]
		learning_rate = 1e-6
		weight_decay = 0.1
		keep_tips = false
		rematches = 0
		select_every = 100
		select_prompts = 10`},
	Cost: globalCost,
	Start: func(_ context.Context, env *method.Env) (method.Search, error) {
		shots := 0
		if labels := len(env.Task.Labels); labels > 0 {
			shots = min(max(labels, 4), 8)
		}
		format := tagFormat{env}
		p := &prl{global{trainer: trainer{Env: env}, script: format.script(), read: format.read, shots: env.ShotsOr(shots)}}
		if !env.Steer {
			p.remedy = "a reply with no <answer> tags counts as empty, so more steps, a larger teacher or steer=true"
		}
		return p, nil
	},
}

type prl struct{ global }

// Step is one iteration of the paper's Algorithm 1. A tip's reward is the sum of four: for its tags
// and their structure (tagFormat.read), and for the student's replies being well formed and right.
func (p *prl) Step(ctx context.Context, event *zerolog.Event) (summary method.Summary, err error) {
	formatReward := p.FormatReward
	if len(p.Task.Labels) == 0 {
		formatReward = 0
	}
	tips, err := p.try(ctx, formatReward, event)
	if err != nil {
		return summary, err
	}
	advantages, err := GRPO(rewardsOf(tips))
	if err != nil {
		return summary, err
	}
	if summary, err = p.update(ctx, tips, objective{advantages: advantages, meanOverTokens: true}, event); err != nil {
		return summary, err
	}
	return summary, p.drawIfDue(ctx)
}
