package rlloop

import (
	"context"
	"errors"
	"fmt"

	"tipster/lm"
	"tipster/lm/draft"
	"tipster/task"
)

// tip is one prompt that the teacher wrote.
type tip struct {
	prompt task.Prompt
	cutOff bool
	bonus  float64 // what the form of the teacher's reply earns
	score  float64 // its mean score on the batch or, under the exact reward, its mean probability
	reward float64 // all that the teacher is paid for it

	drafts []draft.Draft // one for each question that it answers
}

func tipOf(d draft.Draft, instruction draft.Text) tip {
	return tip{prompt: task.Prompt{Instruction: instruction.Text}, cutOff: instruction.CutOff, drafts: []draft.Draft{d}}
}

// whole reports whether the tip may be deployed.
func (t tip) whole() bool { return t.prompt.Instruction != "" && !t.cutOff }

// tokens counts those that the teacher sampled.
func (t tip) tokens() (count int) {
	for _, d := range t.drafts {
		for _, run := range d.Runs {
			for _, sampled := range run.Sampled {
				if sampled {
					count++
				}
			}
		}
	}
	return count
}

func rewardsOf(tips []tip) []float64 {
	rewards := make([]float64, len(tips))
	for g, tip := range tips {
		rewards[g] = tip.reward
	}
	return rewards
}

func (t *trainer) sampling() lm.Sampling {
	return lm.Sampling{MaxTokens: t.TipTokens, Temperature: t.TipTemperature, TopK: t.TipTopK, TopP: t.TipTopP}
}

// ask has the teacher, as it now stands, carry out scripts.
func (t *trainer) ask(ctx context.Context, scripts []draft.Script) ([]draft.Draft, error) {
	drafts, err := draft.Write(ctx, t.Teacher, scripts, t.sampling())
	if fault, ok := errors.AsType[*lm.RequestError](err); ok {
		return nil, fmt.Errorf("the teacher cannot take the meta-prompt, which quotes the base prompt: %w", fault.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("asking the teacher for tips: %w", err)
	}
	return drafts, nil
}
