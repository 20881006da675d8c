package teach

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tipster/eval"
	"tipster/lm"
	"tipster/lm/draft"
	"tipster/task"
)

const (
	timingRows = 12 // are enough to time the student
	// A writer is timed on so many tokens of so many texts. Fewer texts at once are no faster.
	timingTokens, timingTexts = 4, 8
	// usualTipShare of tip_tokens is how long a written text tends to be.
	usualTipShare = 0.5
	// updateOverhead is a step with an update, against one without.
	updateOverhead = 1.5
)

// timeModels measures the speeds that a time budget is planned from. The student's calls are ones
// that the race would make anyway.
func (l *lesson) timeModels(ctx context.Context) error {
	if _, err := l.evaluator.Score(ctx, []eval.Trial{{Policy: l.evaluator.Base(), Examples: l.timingRows()}}); err != nil {
		return err
	}
	l.timing = l.budget.Cost(l.budget.Calls())
	if l.method.Tunes {
		return l.timeStudent(ctx)
	}

	writer := l.Mutator
	if l.method.Teacher {
		writer = l.learner
	}
	if l.stepCost().Writes == 0 {
		return nil
	}
	request := lm.Request{
		Input:    lm.Input{Text: "Once upon a"},
		Sampling: lm.Sampling{MaxTokens: timingTokens, Temperature: 2, IgnoreEOS: true},
	}
	if !l.method.Teacher && lm.IsEndpoint(l.Settings.Mutator) {
		// A server may take only chats, and a few tokens would time the network.
		request = lm.Request{
			Input:    lm.Input{Messages: draft.Ask("Tell a long story.")},
			Sampling: lm.Sampling{MaxTokens: max(1, int(usualTipShare*float64(l.TipTokens))), Temperature: l.TipTemperature},
		}
	}
	requests := slices.Repeat([]lm.Request{request}, timingTexts)
	for i := range requests {
		requests[i].Noise.Sample = uint64(i)
	}
	began := l.budget.Elapsed()
	if _, err := writer.Generate(ctx, requests); err != nil {
		return fmt.Errorf("timing the model that writes prompts: %w", err)
	}
	l.tokenTime = (l.budget.Elapsed() - began) / time.Duration(request.MaxTokens)
	return nil
}

// timePolicy checks a time budget again where whole splits must be paid for, and the prompt varies:
// that can cost many times what the base prompt does.
func (l *lesson) timePolicy(ctx context.Context) error {
	if !l.WholeSplits || !l.budget.Timed() {
		return nil
	}
	for _, candidate := range l.candidates() {
		if _, fixed := candidate.Policy.(task.Prompt); !fixed {
			if _, err := l.evaluator.Score(ctx, []eval.Trial{{Policy: candidate.Policy, Examples: l.timingRows()}}); err != nil {
				return err
			}
			return l.checkBudget()
		}
	}
	return nil
}

func (l *lesson) timingRows() []task.Example {
	return l.Task.Validation[:min(l.RaceRows, timingRows, len(l.Task.Validation))]
}

// stepTime guesses how long a step takes, before one has been timed.
func (l *lesson) stepTime() time.Duration {
	cost := l.stepCost()
	writing := float64(l.tokenTime) * usualTipShare * float64(l.TipTokens) * max(1, float64(cost.Writes)/timingTexts/2)
	step := float64(l.budget.ReplyTime(cost.Calls)) + writing
	if l.method.Teacher && cost.Writes > 0 {
		step *= updateOverhead
	}
	return time.Duration(step)
}
