package tune

import (
	"context"
	"errors"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/lm"
	"tipster/method"
	"tipster/task"
)

// SFT trains the student to give each row's trace: its worked solution, or else its target.
var SFT = method.Method{
	Tunes:    true,
	Defaults: defaults + `learning_rate = 1e-3`,
	Paper:    []string{method.LearningToTeach, `brief_share = 0`},
	Cost:     rowsOfBatch,
	Check: func(s method.Settings, t *task.Task) error {
		switch {
		case slices.ContainsFunc(t.Train, TracesOf(s, t).has):
			return checkNoPrompt(s)
		case s.Traces == "reasoning":
			return errors.New("the task has no traces to train on: no training row has a worked solution; name their column with --set reasoning=COLUMN, or train on the targets with --set traces=answer")
		}
		return errors.New("the task has no traces to train on: no training row has a target or a worked solution; name their column with --target or --set reasoning=COLUMN, or use `tipster tune rloo`, which needs only the verifier")
	},
	Start: func(ctx context.Context, env *method.Env) (method.Search, error) {
		traces, train, held := TracesOf(env.Settings, env.Task), env.Pool, env.Task.Validation
		if !slices.ContainsFunc(held, traces.has) { // a held-out file needs no worked solutions
			if rest, first := holdOut(env, train); slices.ContainsFunc(rest, traces.has) {
				train, held = rest, first
			}
		}
		return imitate(ctx, env, traces, briefly(train, env.BriefShare), held)
	},
}

// briefly asks a share of the rows without the wording that they all have, which would cost about as
// much as their traces. The others teach the student that the two forms mean the same.
func briefly(rows []task.Example, share float64) []task.Example {
	if len(rows) == 0 || task.Brief(rows[0]) == rows[0].Input {
		return rows
	}
	rows = slices.Clone(rows)
	for i, row := range rows {
		if int(float64(i+1)*share) > int(float64(i)*share) {
			rows[i].Input = task.Brief(row)
		}
	}
	return rows
}

// Traces gives the reply that a row should get, if it has one.
type Traces func(task.Example) (reply string, ok bool)

// TracesOf gives those that SFT trains on.
func TracesOf(s method.Settings, t *task.Task) Traces {
	worked := func(row task.Example) bool { return row.Reasoning != "" || len(row.Numbers) > 0 }
	reasoning := s.Traces == "reasoning" || s.Traces == "auto" && slices.ContainsFunc(t.Train, worked)
	return func(row task.Example) (string, bool) {
		turn, ok := t.Demonstration(row, reasoning)
		return turn.Output, ok
	}
}

func (t Traces) has(row task.Example) bool {
	_, ok := t(row)
	return ok
}

// imitation minimises the mean, over a batch's reply tokens, of -log p(token).
type imitation struct {
	*method.Env
	traces Traces
}

func (m imitation) loss(ctx context.Context, b batch, event *zerolog.Event) (loss float64, err error) {
	tokens, through := float64(b.replyTokens()), m.Trainee.Measure
	if event != nil {
		through = m.Trainee.Accumulate
		for _, item := range b {
			weigh(&item.replies[0], lm.Terms{Logprob: -1 / tokens})
		}
	}
	totals, err := b.totals(ctx, through, 1)
	for _, total := range totals {
		loss -= total.Logprob / tokens
	}
	return loss, err
}

func (m imitation) replies(row task.Example) ([]lm.Sequence, error) {
	trace, ok := m.traces(row)
	if !ok {
		return nil, nil
	}
	s, err := m.Trainee.Encode(m.Task.Input(m.Evaluator.Base(), row.Input), trace)
	if err != nil {
		return nil, unfit(row, err)
	}
	if most := m.Task.Sampling.MaxTokens; len(s.Reply)-1 > most && !m.Task.RankLabels {
		m.Note("Some traces are longer than the %d tokens that a reply may have, so the tuned student may be cut off; --set max_tokens=N allows more.", most)
	}
	return []lm.Sequence{s}, nil
}

// rowsToFit are the longest, and are tried first so that none ends a run that is well under way.
const rowsToFit = 64

// CheckFit names a row whose trace is past the student's context.
func (t Traces) CheckFit(ctx context.Context, env *method.Env, train []task.Example) error {
	m := imitation{env, t}
	length := func(row *task.Example) int { return len(row.Input) + max(len(row.Reasoning), len(row.Target)) }
	for _, row := range eval.Longest(rowsToFit, length, train) {
		replies, err := m.replies(row)
		if len(replies) > 0 {
			whole := slices.Concat(replies[0].Prompt, replies[0].Reply[:len(replies[0].Reply)-1])
			err = env.Evaluator.Student.Check(ctx, []lm.Request{{Input: lm.Input{Tokens: whole}, Sampling: lm.Sampling{MaxTokens: 1}}})
		}
		if fault, refused := errors.AsType[*lm.RequestError](err); refused {
			err = unfit(row, fault.Err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func imitate(ctx context.Context, env *method.Env, traces Traces, train, held []task.Example) (method.Search, error) {
	if err := traces.CheckFit(ctx, env, train); err != nil {
		return nil, err
	}
	return newCourse(ctx, env, imitation{env, traces}, train, held)
}
