package teach

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tipster/eval"
	"tipster/journal"
	"tipster/method"
	"tipster/run"
)

// littleWork is how long a run may have gone on and still be removed if it fails before its first step.
const littleWork = time.Minute

// openJournal puts the journal between the run and its models, and starts the clock.
func (l *lesson) openJournal() (err error) {
	options := journal.Options{Limit: l.limit, Now: l.Now, Raised: l.folder.Raised, Live: l.folder.Settle}
	if l.journal, err = journal.Open(l.folder.Path(run.JournalFile), options); err != nil {
		return err
	}
	l.useBudget(l.journal.Budget)
	l.evaluator.Keep = func(ctx context.Context, question string, ask func(context.Context) ([]eval.Answer, error)) ([]eval.Answer, error) {
		return journal.Keep(ctx, l.journal, question, ask)
	}
	if l.Mutator != nil {
		l.Mutator = l.journal.Writer(l.Mutator)
	}
	if l.learner != nil {
		keep := l.journal.Learner
		if l.method.Tunes {
			keep = l.journal.Totals
		}
		if l.learner, err = keep(l.learner, l.folder.Path(run.SnapshotFile)); err != nil {
			return errors.Join(err, l.journal.Close())
		}
	}
	return nil
}

func (l *lesson) replaying() bool { return l.progress.Resuming }

// kept makes a number that depends on the budget come out the same in a replay.
func (l *lesson) kept(name string, number func() int) func() int {
	return func() int { return journal.Decide(l.journal, name, number) }
}

// keepBeginning settles for good the size of a step and the rules of the run: a resumed one has those
// that it began with. A later change of rules raises method.Revision, and needs no field here.
func (l *lesson) keepBeginning(ctx context.Context) error {
	type sizes struct {
		Group, Batch, Rematches int
		Shrunk                  bool
		ShorterWins             bool // not in a run of format 2, whose race must repeat as it went
		Revision                int
	}
	kept, err := journal.Keep(ctx, l.journal, "sizes", func(context.Context) (_ sizes, err error) {
		if l.budget.Timed() { // any other was fitted before the models were loaded
			err = l.fitBudget()
		}
		return sizes{l.GroupSize, l.BatchSize, l.Rematches, l.shrunk, true, method.Revision}, err
	})
	if err != nil {
		return err
	}
	if kept.Revision > method.Revision {
		return journal.ErrDiverged
	}
	l.shorterWins, l.revision = kept.ShorterWins, kept.Revision
	if l.GroupSize, l.BatchSize, l.Rematches = kept.Group, kept.Batch, kept.Rematches; kept.Shrunk {
		l.note("To fit the budget, steps had a group_size of %d and a batch_size of %d.", l.GroupSize, l.BatchSize)
	}
	return nil
}

func (l *lesson) keepHeldOut() heldOut {
	shared := l.shareHeldOut()
	return heldOut{
		finalists: journal.Decide(l.journal, "finalists", func() int { return shared.finalists }),
		raceCalls: l.kept("race calls", shared.raceCalls),
		testRows: func(done int) int {
			return journal.Decide(l.journal, "test rows", func() int { return shared.testRows(done) })
		},
	}
}

// stop leaves the folder of a run that ended with cause as useful as it can be.
func (l *lesson) stop(ctx context.Context, cause error) error {
	_, replaying := l.journal.Replaying()
	training := l.progress.Phase == Preparing || l.progress.Phase == Training
	small, raisedLittle := errors.AsType[*journal.SmallRaiseError](cause)
	switch {
	case raisedLittle:
		return fmt.Errorf("%s is unchanged: %w", l.Out, small)
	case errors.Is(cause, journal.ErrDiverged):
		return fmt.Errorf("%s cannot be resumed, and is unchanged: %w. Use the release of tipster that began it, or choose another --out", l.Out, cause)
	case replaying, run.NoRoom(cause):
		return cause
	case training && l.progress.Step == 0 && !l.folder.Resumed && l.budget.Elapsed() < littleWork && ctx.Err() == nil:
		return errors.Join(cause, l.folder.Discard())
	}
	l.send(l.event("stopped").Err(cause))
	if l.search == nil {
		return cause
	}
	l.env.Step = l.progress.Step
	return errors.Join(cause, l.export(cause))
}
