package rlloop

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/method"
	"tipster/task"
)

// Coach is the teacher's part in Free-Form RL, for a search that scores the tips in its own way.
type Coach struct{ teacher *global }

// NewCoach uses the Env's teacher.
func NewCoach(env *method.Env) *Coach { return &Coach{tipWriter(env, 0)} }

// Verdict is how a tip did, in the prompt that it was tried in.
type Verdict struct {
	Prompt task.Prompt
	method.Summary
}

// Step has the teacher write a group of tips, and trains it on what judge makes of the whole ones.
// Any other tip, and one that judge gives no verdict, is paid less than the worst.
func (c *Coach) Step(ctx context.Context, count int, judge func(tips []string) (map[string]Verdict, error), event *zerolog.Event) error {
	g := c.teacher
	tips, err := g.write(ctx, count, forTraining)
	if err != nil {
		return err
	}
	verdicts, err := judge(wholeTexts(tips))
	if err != nil || len(verdicts) == 0 {
		return err
	}
	var rewards []float64
	for _, verdict := range verdicts {
		rewards = append(rewards, verdict.Reward)
	}
	worst := slices.Min(rewards) - g.CutOffPenalty*(slices.Max(rewards)-slices.Min(rewards))
	for i := range tips {
		tips[i].reward = worst
		if verdict, judged := verdicts[tips[i].prompt.Instruction]; judged && tips[i].whole() {
			tips[i].prompt, tips[i].reward, tips[i].score = verdict.Prompt, verdict.Reward, verdict.Score
		}
	}
	advantages, err := RLOO(rewardsOf(tips))
	if err != nil {
		return err
	}
	g.lap(event, "")
	_, err = g.update(ctx, tips, objective{advantages: advantages}, event)
	return err
}

// Write gives the whole ones of so many tips, and trains on nothing.
func (c *Coach) Write(ctx context.Context, count int) ([]string, error) {
	tips, err := c.teacher.write(ctx, count, forSelection)
	return wholeTexts(tips), err
}

// Finish notes any updates that were refused.
func (c *Coach) Finish(ctx context.Context) error { return c.teacher.trainer.Finish(ctx) }

func wholeTexts(tips []tip) (texts []string) {
	for _, tip := range tips {
		if tip.whole() {
			texts = append(texts, tip.prompt.Instruction)
		}
	}
	return texts
}
