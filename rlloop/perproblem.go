package rlloop

import (
	"context"
	"errors"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/lm/draft"
	"tipster/method"
	"tipster/policy"
	"tipster/task"
)

// PerProblem is Per-Problem Prompt RL (Learning to Teach, section 3.4): the teacher sees each input
// and learns to write a tip for it. It departs from the paper as FreeForm does.
var PerProblem = method.Method{
	Teacher: true, Borderline: true,
	Defaults: `
		group_size = 4
		batch_size = 8`,
	Paper: []string{method.LearningToTeach, teacherOfLearningToTeach, `
		group_size = 8
		batch_size = 32
		entropy_weight = 0.02
		tip_tokens = 200
		borderline_rows = 2000
		sampled_prompts = 1
		test_every = 5
		report_last = 3`},
	Variants: map[string]string{"tightened": `
		samples = 4
		batch_size = 128
		partial_credit = 0.1
		borderline_samples = 16
		borderline_low = 0.2
		borderline_high = 0.8
		tip_tokens = 80`},
	Check: func(s method.Settings, _ *task.Task) error {
		if s.Shots != nil && *s.Shots > 0 {
			return errors.New("the method per-problem writes no demonstrations; leave out --shots, or use freeform or knn-shot")
		}
		return nil
	},
	Cost: func(s method.Settings) method.Cost {
		return method.Cost{Calls: s.GroupSize * s.BatchSize * s.Samples, Writes: s.GroupSize * s.BatchSize}
	},
	Varies: method.AlwaysVaries,
	Start: func(_ context.Context, env *method.Env) (method.Search, error) {
		return &perProblem{trainer{Env: env}}, nil
	},
}

type perProblem struct{ trainer }

// Step is the paper's Algorithm 2.
func (p *perProblem) Step(ctx context.Context, event *zerolog.Event) (summary method.Summary, err error) {
	p.lap(event, "")
	batch := p.Batches.Next(p.BatchSize)
	tips, err := p.write(ctx, batch) // a group for each problem in turn
	if err != nil {
		return summary, err
	}
	p.lap(event, "write_seconds")

	ownProblem := func(tip int) []task.Example { return batch[tip/p.GroupSize:][:1] }
	if _, err := p.reward(ctx, tips, ownProblem, 0); err != nil {
		return summary, err
	}
	p.lap(event, "score_seconds")

	var advantages []float64
	for group := range slices.Chunk(tips, p.GroupSize) {
		within, err := RLOO(rewardsOf(group))
		if err != nil {
			return summary, err
		}
		advantages = append(advantages, within...)
	}
	return p.update(ctx, tips, objective{advantages: advantages}, event)
}

func (p *perProblem) write(ctx context.Context, batch []task.Example) ([]tip, error) {
	teacher := p.policy(0)
	var scripts []draft.Script
	for _, example := range batch {
		for range p.GroupSize {
			scripts = append(scripts, teacher.Script(example, uint64(p.Env.Step*p.GroupSize*p.BatchSize+len(scripts))))
		}
	}
	drafts, err := p.ask(ctx, scripts)
	tips := make([]tip, len(drafts))
	for i, d := range drafts {
		tips[i] = tipOf(d, d.Texts[0])
	}
	return tips, err
}

// policy is the teacher as it now stands.
func (p *perProblem) policy(draw uint64) *policy.Teacher {
	b := briefFor(p.Env, true)
	return &policy.Teacher{
		Ask: b.ask, Marks: b.marks, Reply: b.reply, Sampling: policy.DecodingOf(p.sampling()), Seed: p.Evaluator.Seed + draw,
		Step: p.Env.Step, Fallback: p.Evaluator.Base(), Model: p.Teacher,
	}
}

// Candidates is the teacher. Outside the paper preset it may also write its likeliest tip, in place of a sampled one.
func (p *perProblem) Candidates() []eval.Candidate {
	candidates := []eval.Candidate{{Policy: p.policy(0), Step: p.Env.Step}}
	if greedy := p.policy(0); p.Steer {
		greedy.Sampling.Temperature = 0
		candidates = append(candidates, eval.Candidate{Policy: greedy, Step: p.Env.Step, Evidence: 1})
	}
	return candidates
}

// Sample implements method.Sampler.
func (p *perProblem) Sample(_ context.Context, count int) (policies []task.Policy, _ error) {
	for draw := range uint64(count) {
		policies = append(policies, p.policy(draw))
	}
	return policies, nil
}
