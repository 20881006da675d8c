package rlloop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"tipster/lm"
	"tipster/task"
)

// Tip is one instruction that the teacher wrote.
type Tip struct {
	Text   string
	CutOff bool
	Score  float64 // its mean score on the batch or, under the exact reward, its mean probability
	Reward float64 // what the teacher is paid for it

	sampled lm.Reply
}

// Prompt is the tip as the student gets it.
func (t Tip) Prompt() task.Prompt { return task.Prompt{Instruction: t.Text} }

// Whole reports whether the tip may be deployed.
func (t Tip) Whole() bool { return t.Text != "" && !t.CutOff }

// writeTips samples a group from the teacher as it now stands.
func (f *FreeForm) writeTips(ctx context.Context) ([]Tip, error) {
	brief := f.brief(f.Evaluator.Task)
	ask := lm.Message{Role: lm.User, Content: brief.ask}
	requests := make([]lm.Request, f.GroupSize)
	for g := range requests {
		requests[g] = lm.Request{
			Input:    lm.Input{Messages: []lm.Message{ask}, Opening: brief.opening},
			Sampling: lm.Sampling{MaxTokens: f.TipTokens, Temperature: f.TipTemperature},
			Noise:    lm.Noise{Seed: f.Evaluator.Seed, Example: uint64(f.steps), Sample: uint64(g)},
			Settled:  func(reply string) bool { _, ended := cutTip(reply, brief.stop); return ended },
		}
	}
	replies, err := f.Teacher.Generate(ctx, requests)
	if fault, ok := errors.AsType[*lm.RequestError](err); ok {
		return nil, fmt.Errorf("the teacher cannot take the meta-prompt, which quotes the base prompt: %w", fault.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("asking the teacher for tips: %w", err)
	}
	tips := make([]Tip, len(replies))
	for g, reply := range replies {
		text, ended := cutTip(reply.Text, brief.stop)
		tips[g] = Tip{Text: unquote(text), CutOff: reply.Finish == lm.Length && !ended, sampled: reply}
	}
	return tips, nil
}

// cutTip gives the text before stop. Leading blank lines do not end a tip.
func cutTip(reply, stop string) (tip string, ended bool) {
	tip = strings.TrimLeft(reply, " \t\r\n")
	if stop != "" {
		tip, _, ended = strings.Cut(tip, stop)
	}
	return strings.TrimSpace(tip), ended
}

// unquote removes quotation marks that enclose the whole text. In `"Yes" or "no"` they do not: the
// next mark after the first closes it, where one that opened an inner quotation would follow a space.
func unquote(text string) string {
	inner, opens := strings.CutPrefix(text, `"`)
	inner, closes := strings.CutSuffix(inner, `"`)
	first, _, nested := strings.Cut(inner, `"`)
	if !opens || !closes || nested && !strings.HasSuffix(first, " ") {
		return text
	}
	return strings.TrimSpace(inner)
}
