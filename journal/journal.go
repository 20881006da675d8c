// Package journal makes any method resumable, with no code of its own for that. A run is a function
// of its settings, of what its models answered and of what its budget allowed. The journal keeps the
// last two, in order. To resume, the run starts again and is given them back, which takes no model
// and little time; where they end, it carries on.
package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"tipster/eval"
)

// ErrDiverged says that a replayed run asked for something other than what it had asked for before.
var ErrDiverged = errors.New("the run does not repeat the steps that it took before")

// SmallRaiseError refuses a larger time budget that would buy no training, and a smaller test than the last.
type SmallRaiseError struct{ Limit, Spent, Again time.Duration }

func (e *SmallRaiseError) Error() string {
	return fmt.Sprintf("the budget %s leaves no time to train, as %s is spent and choosing and testing again take %s; give more than %s",
		e.Limit, e.Spent.Round(time.Second), e.Again.Round(time.Second), (e.Spent + e.Again + time.Second).Truncate(time.Second))
}

// Options say how a journal is opened.
type Options struct {
	Limit eval.Limit
	Now   func() time.Time
	// Raised ends the replay where the budget first ran out, as it is larger now.
	Raised bool
	// Live is called once, when the replay has ended and before anything new is computed.
	Live func() error
}

// Journal is the record of one run.
type Journal struct {
	// Budget runs on the journal's clock, so it counts the time spent before a resume.
	Budget *eval.Budget

	file    *file
	options Options
	last    header // of the record last replayed
	live    bool
	since   time.Time     // when it went live
	dropped time.Duration // spent on records that a raised budget discarded
	err     error         // of a call that could not return it
}

// Open starts to replay the journal at path, which may be empty.
func Open(path string, options Options) (*Journal, error) {
	file, err := openFile(path, options.Raised)
	if err != nil {
		return nil, err
	}
	j := &Journal{file: file, options: options}
	j.Budget = eval.NewBudget(options.Limit, func() time.Time { return time.Time{}.Add(j.elapsed()) })
	if file.replayable == 0 {
		j.err = j.GoLive()
	}
	return j, nil
}

// Close releases the file.
func (j *Journal) Close() error { return j.file.close() }

// Replaying reports whether the run is still being given its past, and how much of that it has had.
func (j *Journal) Replaying() (share float64, replaying bool) {
	return float64(j.file.records) / float64(max(1, j.file.replayable)), !j.live
}

// Time is the time of day of what the run is doing, or did.
func (j *Journal) Time() time.Time {
	if j.live || j.last.Time == 0 {
		return time.Now()
	}
	return time.Unix(0, j.last.Time)
}

func (j *Journal) elapsed() time.Duration {
	if !j.live {
		return j.last.Elapsed
	}
	return j.last.Elapsed + j.options.Now().Sub(j.since)
}

// ChargeDropped adds the time of discarded records to the budget. It is for between steps, where the
// jump is not taken for a slow model.
func (j *Journal) ChargeDropped() {
	j.last.Elapsed, j.dropped = j.last.Elapsed+j.dropped, 0
}

// GoLive ends the replay, if it has not ended, and gives any error that Decide met.
func (j *Journal) GoLive() error {
	switch {
	case j.live || j.err != nil:
		return j.err
	case j.file.records < j.file.replayable:
		return ErrDiverged
	}
	dropped := j.file.elapsed - j.last.Elapsed
	if limit := j.options.Limit.Time; limit > 0 && dropped > 0 && limit <= j.file.elapsed+dropped {
		return &SmallRaiseError{limit, j.file.elapsed, dropped}
	}
	if err := j.file.dropRest(); err != nil {
		return err
	}
	if err := j.options.Live(); err != nil {
		return err
	}
	j.live, j.since, j.dropped = true, j.options.Now(), dropped
	return nil
}

// Keep gives what ask gives, or gave the last time. The question must hold all that the answer
// depends on. Ask is stopped where the budget ends; eval.ErrSpent is kept too, and no other error is.
func Keep[Answer any](ctx context.Context, j *Journal, question string, ask func(context.Context) (Answer, error)) (answer Answer, err error) {
	if err := cmp.Or(j.err, ctx.Err()); err != nil {
		return answer, err
	}
	if j.file.records < j.file.replayable {
		return replay[Answer](j, question)
	}
	if err := j.GoLive(); err != nil {
		return answer, err
	}
	err = j.Budget.Within(ctx, func(ctx context.Context) (err error) {
		answer, err = ask(ctx)
		return err
	})
	spent := errors.Is(err, eval.ErrSpent)
	if err != nil && !spent {
		return answer, err
	}
	h := header{Question: digest(question), Spent: spent, Elapsed: j.elapsed(), Time: time.Now().UnixNano()}
	j.err = write(j.file, h, answer)
	return answer, cmp.Or(j.err, err)
}

func replay[Answer any](j *Journal, question string) (Answer, error) {
	h, answer, err := read[Answer](j.file, digest(question))
	if j.last, j.err = h, err; err == nil && h.Spent {
		err = eval.ErrSpent
	}
	return answer, err
}

// Decide is Keep for a choice that depends on the clock or the budget. After a fault it chooses
// afresh, and the next Keep or GoLive fails.
func Decide[Choice any](j *Journal, question string, choose func() Choice) Choice {
	choice, err := Keep(context.Background(), j, question, func(context.Context) (Choice, error) { return choose(), nil })
	if j.err = err; err != nil {
		return choose()
	}
	return choice
}

// MarkLimit marks the place from which a run with a raised budget carries on, unless the budget has
// run out before it.
func (j *Journal) MarkLimit(ctx context.Context) error {
	_, err := Keep(ctx, j, "limit", func(context.Context) (bool, error) { return false, eval.ErrSpent })
	if errors.Is(err, eval.ErrSpent) {
		return nil
	}
	return err
}
