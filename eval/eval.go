// Package eval measures policies on a task's examples: scores, their intervals, the race that picks
// a winner, and the budget that pays for it all.
//
// Each measurement is one call to the student, however many prompts and examples it covers. Rival
// prompts face the same noise on an example, and a recent result is not measured again.
package eval

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"tipster/lm"
	"tipster/task"
	"tipster/task/table"
	"tipster/verifier"
)

// Student is the frozen model that prompts are written for. The exact reward and rank_labels need
// one that is also an lm.Scorer.
type Student interface {
	lm.Generator
	lm.Checker
	lm.Counter
}

// Evaluator scores policies on one task with one student. It gives a Sheet for each trial.
type Evaluator struct {
	Task     *task.Task
	Student  Student
	Seed     uint64
	Budget   *Budget               // charged for every call
	Record   func([]Rollout) error // optional; sees every call
	Keep     Keeper                // optional
	KeepsIDs bool                  // of replies, to train on
	// tuned marks the calls of a student that the run has trained.
	tuned bool

	known   memory
	sizes   map[string]int // of prompts in tokens, by ID
	misfits int
}

// Fresh gives a copy that remembers no result, and whose fields can be changed.
func (e *Evaluator) Fresh() *Evaluator {
	fresh := *e
	fresh.known, fresh.sizes, fresh.misfits = memory{}, nil, 0
	return &fresh
}

// Tuned is Fresh for the student after training. Its calls are recorded as such.
func (e *Evaluator) Tuned(student Student) *Evaluator {
	tuned := e.Fresh()
	tuned.Student, tuned.tuned = student, true
	return tuned
}

// Trial is a policy to try on some examples.
type Trial struct {
	Policy   task.Policy
	Examples []task.Example
}

// Grid tries every policy on the same examples.
func Grid[P task.Policy](policies []P, examples []task.Example) []Trial {
	trials := make([]Trial, len(policies))
	for i, policy := range policies {
		trials[i] = Trial{policy, examples}
	}
	return trials
}

// Base is the task's own prompt.
func (e *Evaluator) Base() task.Prompt { return task.Prompt{Instruction: e.Task.BasePrompt} }

// Greedy reports whether the student always gives the same reply to the same request.
func (e *Evaluator) Greedy() bool { return e.Task.Sampling.Temperature == 0 || e.Task.RankLabels }

// Enumerable reports whether the task's right replies can be listed and the student can weigh them,
// as Likelihood needs.
func (e *Evaluator) Enumerable() bool {
	_, listed := e.Task.Verifier.(verifier.Enumerable)
	_, weighed := e.Student.(lm.Scorer)
	return listed && weighed
}

// Score has the student reply once to each example, and the verifier judge.
func (e *Evaluator) Score(ctx context.Context, trials []Trial) ([]Sheet, error) {
	return e.Sample(ctx, trials, 0, 1)
}

// Sample is Score with count replies, whose noise is numbered from first. A greedy student gives one.
func (e *Evaluator) Sample(ctx context.Context, trials []Trial, first, count int) ([]Sheet, error) {
	if e.Greedy() {
		first, count = 0, 1
	}
	began, calls := e.Budget.Elapsed(), e.Budget.calls
	sheets, err := e.measure(ctx, measurement{trials: trials, first: first, count: count}, e.judgeReplies)
	if err == nil {
		e.Budget.observe(e.Budget.calls-calls, e.Budget.Elapsed()-began)
	}
	return sheets, err
}

// Likelihood scores each example by the probability that the student's whole reply would be right if
// it sampled at temperature: a reward with no sampling noise. Answers less likely than floor may count as 0.
func (e *Evaluator) Likelihood(ctx context.Context, trials []Trial, temperature, floor float64) ([]Sheet, error) {
	labels, ok := e.Task.Verifier.(verifier.Enumerable)
	if !ok {
		return nil, fmt.Errorf("the %s verifier cannot list its right replies, so there is no exact reward", e.Task.VerifierName)
	}
	scorer, ok := e.Student.(lm.Scorer)
	if !ok {
		return nil, errors.New("the student gives no probabilities, so there is no exact reward")
	}
	weigh := func(ctx context.Context, cells []cell) ([]Outcome, error) {
		questions, taught := make([]lm.Question, len(cells)), e.taught(spellings{}, promptsOf(cells))
		for i, c := range cells {
			right := taught[i].extend(labels.Answers(c.example.Case), e.Task.Labels)
			questions[i] = lm.Question{Input: e.Task.Input(c.prompt, c.example.Input), Answers: right, Floor: floor}
		}
		probabilities, err := scorer.Score(ctx, questions, temperature)
		if err != nil {
			return nil, err
		}
		outcomes := make([]Outcome, len(cells))
		for i := range cells {
			outcomes[i].Score = min(1, floats.Sum(probabilities[i]))
		}
		return outcomes, nil
	}
	return e.measure(ctx, measurement{trials: trials, count: 1, exactAt: temperature}, weigh)
}

func (e *Evaluator) judgeReplies(ctx context.Context, cells []cell) ([]Outcome, error) {
	requests := make([]lm.Request, len(cells))
	for i, c := range cells {
		requests[i] = e.Request(c.prompt, *c.example, c.key.sample)
	}
	replies, err := e.reply(ctx, promptsOf(cells), requests)
	if err != nil {
		return nil, err
	}
	attempts := make([]verifier.Attempt, len(cells))
	for i, c := range cells {
		attempts[i] = verifier.Attempt{Case: c.example.Case, Output: replies[i].Text}
	}
	verdicts, err := verifier.VerifyAll(ctx, e.Task.Verifier, attempts)
	if fault, ok := errors.AsType[*verifier.AttemptError](err); ok {
		return nil, &verifierError{RowError(*cells[fault.Index].example, fault.Err)}
	}
	if err != nil {
		return nil, &verifierError{err}
	}
	outcomes := make([]Outcome, len(cells))
	for i, verdict := range verdicts {
		outcomes[i] = Outcome{Result: verdict, Output: replies[i].Text, Finish: replies[i].Finish}
		if e.KeepsIDs {
			outcomes[i].IDs = replies[i].IDs
		}
	}
	return outcomes, nil
}

// verifierError keeps a request that a judge refused from passing for one that the student refused.
type verifierError struct{ err error }

func (e *verifierError) Error() string { return e.err.Error() }

func (e *verifierError) Unwrap() error { return e.err }

// RowError puts the example's file and row before err.
func RowError(example task.Example, err error) error {
	return fmt.Errorf("%s: %w", table.Where(example.File, example.Row), err)
}
