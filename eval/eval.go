// Package eval measures prompts on a task's examples: scores, their intervals, the race that picks
// a winner, and the budget that pays for it all.
//
// Each measurement is one call to the student, however many prompts and examples it covers. Rival
// prompts face the same noise on an example, and nothing is measured twice.
package eval

import (
	"context"
	"crypto/sha256"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"tipster/lm"
	"tipster/task"
	"tipster/verifier"
)

// Student is the frozen model that prompts are written for.
type Student interface {
	lm.Generator
	lm.Scorer
	lm.Checker
}

// Rollout is the record of one student call: a reply, or the probability of a right one.
type Rollout struct {
	Prompt   string    `json:"prompt"` // its PromptID
	Example  uint64    `json:"example,string"`
	Sample   uint64    `json:"sample"`
	Exact    bool      `json:"exact,omitempty"` // Score is a probability, and there is no reply
	Output   string    `json:"output,omitempty"`
	Finish   lm.Finish `json:"finish,omitempty"`
	Score    float64   `json:"score"`
	Feedback string    `json:"feedback,omitempty"`
}

// Evaluator scores prompts on one task with one student. Its results are indexed by prompt, then
// by example.
type Evaluator struct {
	Task    *task.Task
	Student Student
	Seed    uint64
	Budget  *Budget               // charged for every call
	Record  func([]Rollout) error // optional; sees every call

	known   map[cellKey]float64
	misfits int
}

// PromptID is a short name for a prompt that depends on its content alone.
func PromptID(prompt task.Prompt) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", prompt))
	return fmt.Sprintf("%x", sum[:8])
}

// Base is the task's own prompt.
func (e *Evaluator) Base() task.Prompt { return task.Prompt{Instruction: e.Task.BasePrompt} }

// Greedy reports whether the student always gives the same reply to the same request.
func (e *Evaluator) Greedy() bool { return e.Task.Sampling.Temperature == 0 }

// Enumerable reports whether the task's right replies can be listed, as Likelihood needs.
func (e *Evaluator) Enumerable() bool {
	_, ok := e.Task.Verifier.(verifier.Enumerable)
	return ok
}

// Score gives the verifier's score of one reply to each example under each prompt.
func (e *Evaluator) Score(ctx context.Context, prompts []task.Prompt, examples []task.Example) ([][]float64, error) {
	return e.Sample(ctx, prompts, examples, 0, 1)
}

// Sample is Score averaged over count replies, whose noise is numbered from first.
func (e *Evaluator) Sample(ctx context.Context, prompts []task.Prompt, examples []task.Example, first, count int) ([][]float64, error) {
	if e.Greedy() {
		first, count = 0, 1
	}
	return e.measure(ctx, grid{prompts: prompts, examples: examples, first: first, count: count}, e.reply)
}

// Likelihood gives the probability that the student's whole reply would be right if it sampled at
// temperature: a reward with no sampling noise. Answers less likely than floor may count as 0.
func (e *Evaluator) Likelihood(ctx context.Context, prompts []task.Prompt, examples []task.Example, temperature, floor float64) ([][]float64, error) {
	labels, ok := e.Task.Verifier.(verifier.Enumerable)
	if !ok {
		return nil, fmt.Errorf("the %s verifier cannot list its right replies, so there is no exact reward", e.Task.VerifierName)
	}
	weigh := func(ctx context.Context, cells []cell) ([]Rollout, error) {
		questions := make([]lm.Question, len(cells))
		for i, c := range cells {
			questions[i] = lm.Question{Input: e.Task.Input(c.prompt, c.example.Input), Answers: labels.Answers(c.example.Case), Floor: floor}
		}
		probabilities, err := e.Student.Score(ctx, questions, temperature)
		if err != nil {
			return nil, err
		}
		rollouts := make([]Rollout, len(cells))
		for i, c := range cells {
			rollouts[i] = c.rollout(min(1, floats.Sum(probabilities[i])))
		}
		return rollouts, nil
	}
	return e.measure(ctx, grid{prompts: prompts, examples: examples, count: 1, exactAt: temperature}, weigh)
}

func (e *Evaluator) reply(ctx context.Context, cells []cell) ([]Rollout, error) {
	requests := make([]lm.Request, len(cells))
	for i, c := range cells {
		requests[i] = e.request(c.prompt, c.example, c.key.sample)
	}
	began := e.Budget.Elapsed()
	replies, err := e.Student.Generate(ctx, requests)
	if err != nil {
		return nil, err
	}
	rollouts := make([]Rollout, len(cells))
	for i, c := range cells {
		verdict, err := e.Task.Verifier.Verify(c.example.Case, replies[i].Text)
		if err != nil {
			return nil, rowError(c.example, err)
		}
		rollouts[i] = c.rollout(verdict.Score)
		rollouts[i].Output, rollouts[i].Finish, rollouts[i].Feedback = replies[i].Text, replies[i].Finish, verdict.Feedback
	}
	e.Budget.replies += len(cells)
	e.Budget.replyingIn += e.Budget.Elapsed() - began
	return rollouts, nil
}

func (e *Evaluator) request(prompt task.Prompt, example task.Example, sample uint64) lm.Request {
	return lm.Request{
		Input:    e.Task.Input(prompt, example.Input),
		Sampling: e.Task.Sampling,
		Noise:    lm.Noise{Seed: e.Seed, Example: example.ID, Sample: sample},
		Settled:  e.Task.Verifier.Settled,
	}
}

func rowError(example task.Example, err error) error {
	return fmt.Errorf("%s, line %d: %w", example.File, example.Row, err)
}
