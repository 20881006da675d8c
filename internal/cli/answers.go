package cli

import (
	"context"
	"slices"

	"tipster/eval"
	"tipster/lm"
	"tipster/task"
)

// inputsAtOnce keeps the engine full, and bounds the requests and replies that are held.
const inputsAtOnce = 512

// answerLine is a line of what apply prints.
type answerLine struct {
	Input  string `json:"input"`
	Output string `json:"output"`
}

// answerAll prints the student's reply to each example, once it is known that all of them fit.
func (con console) answerAll(ctx context.Context, e *eval.Evaluator, policy task.Policy, examples []task.Example) error {
	prompts, err := con.fittingPrompts(ctx, e, policy, examples)
	if err != nil {
		return err
	}
	var done, cutOff, notLabels int
	for rows := range slices.Chunk(examples, inputsAtOnce) {
		con.stderr.count("answering", done, len(examples))
		replies, err := e.Reply(ctx, prompts[done:], rows)
		if err != nil {
			return err
		}
		con.stderr.hide()
		for i, reply := range replies {
			if err := con.stdout.jsonLine(answerLine{rows[i].Input, reply.Text}); err != nil {
				return err
			}
			if reply.Finish == lm.Length {
				cutOff++
			}
			if _, isLabel := e.Task.AsLabel(reply.Text); len(e.Task.Labels) > 0 && !isLabel {
				notLabels++
			}
		}
		done += len(rows)
	}
	con.stderr.logf("answered %s", counted(done, "input"))
	if cutOff > 0 {
		con.stderr.logf("cut off by max_tokens (%d) or the context: %d of %d; --set max_tokens=N allows more", e.Task.Sampling.MaxTokens, cutOff, done)
	}
	if notLabels > 0 {
		remedy := ""
		if e.Enumerable() {
			remedy = "; --set rank_labels=true always gives the likeliest one"
		}
		con.stderr.logf("not one of the labels: %d of %d%s", notLabels, done, remedy)
	}
	return nil
}

// fittingPrompts gives each example's prompt. They are kept, as a teacher would take as long again to write them.
func (con console) fittingPrompts(ctx context.Context, e *eval.Evaluator, policy task.Policy, examples []task.Example) ([]task.Prompt, error) {
	prompts := make([]task.Prompt, 0, len(examples))
	for rows := range slices.Chunk(examples, inputsAtOnce) {
		con.stderr.count("checking", len(prompts), len(examples))
		more, err := policy.Prompts(ctx, rows)
		if err != nil {
			return nil, err
		}
		if err := e.Student.Check(ctx, e.WholeRequests(more, rows)); err != nil {
			return nil, eval.NameRow(rows, err)
		}
		prompts = append(prompts, more...)
	}
	return prompts, nil
}

// hide takes the bar off a terminal that a part of the result is about to be printed on. Unlike
// clear, it keeps the stage's pace.
func (d *display) hide() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.eraseBar()
}
