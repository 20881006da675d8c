package journal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tipster/lm"
)

const (
	// A snapshot is taken when the updates since the last have taken so many times as long as that did.
	snapshotRatio = 100
	// firstSnapshot stands for the time of one, before any has been timed.
	firstSnapshot = 300 * time.Millisecond
)

// Learner keeps what a model in training answers. A replay computes its updates again, from the
// snapshot at path if there is a sound one, and from the start if not.
func (j *Journal) Learner(model lm.Learner, path string) (lm.Learner, error) {
	l := &learner{Learner: model, writer: writer{j, model}, path: path, snapshotTime: firstSnapshot}
	var err error
	if l.snapshots, _ = model.(lm.Snapshotter); l.snapshots != nil {
		l.restored, err = restore(l.snapshots, path, j.file.replayable)
	}
	return l, err
}

// Totals is Learner for a loss that reads only each sequence's sum of terms. Those are all that it
// keeps and gives, so a long run's journal stays small.
func (j *Journal) Totals(model lm.Learner, path string) (lm.Learner, error) {
	l, err := j.Learner(model, path)
	l.(*learner).Learner = totalling{model}
	return l, err
}

type learner struct {
	lm.Learner
	writer

	snapshots    lm.Snapshotter // nil if the model takes none
	path         string
	restored     int           // the records whose updates the model began with
	unsaved      time.Duration // spent on updates since the last snapshot
	snapshotTime time.Duration
}

func (l *learner) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	return l.writer.Generate(ctx, requests)
}

func (l *learner) Measure(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	return Keep(ctx, l.journal, about("measure", sequences), func(ctx context.Context) ([][]lm.Terms, error) {
		return l.Learner.Measure(ctx, sequences, temperature)
	})
}

func (l *learner) Accumulate(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	return update(ctx, l, about("accumulate", sequences), func(ctx context.Context) ([][]lm.Terms, error) {
		return l.Learner.Accumulate(ctx, sequences, temperature)
	})
}

func about(action string, sequences []lm.Sequence) string {
	replies := make([][]int32, len(sequences))
	for i, sequence := range sequences {
		replies[i] = sequence.Reply
	}
	return fmt.Sprint(action, replies)
}

type stepped struct {
	Norm      float64
	NotFinite bool
}

func (l *learner) Step(ctx context.Context, settings lm.AdamW) (float64, error) {
	step, err := update(ctx, l, "update", func(ctx context.Context) (stepped, error) {
		norm, err := l.Learner.Step(ctx, settings)
		if errors.Is(err, lm.ErrNotFinite) {
			return stepped{norm, true}, nil
		}
		return stepped{Norm: norm}, err
	})
	if err == nil {
		err = l.snapshotIfDue()
	}
	if err == nil && step.NotFinite {
		err = lm.ErrNotFinite
	}
	return step.Norm, err
}

// update is Keep for a call that changes the model, which a replay must make again. The kept answer
// stands, since another device may round differently.
func update[Answer any](ctx context.Context, l *learner, question string, ask func(context.Context) (Answer, error)) (Answer, error) {
	f, now := l.journal.file, l.journal.options.Now
	timed := func(ctx context.Context) (Answer, error) {
		defer func(began time.Time) { l.unsaved += now().Sub(began) }(now())
		return ask(ctx)
	}
	again := l.restored <= f.records && f.records < f.replayable
	answer, err := Keep(ctx, l.journal, question, timed)
	if again && err == nil {
		_, err = timed(ctx)
	}
	return answer, err
}

func (l *learner) snapshotIfDue() error {
	if l.snapshots == nil || l.unsaved < snapshotRatio*l.snapshotTime {
		return nil
	}
	began := time.Now()
	if err := l.journal.file.sync(); err != nil {
		return err
	}
	err := snapshot(l.snapshots, l.path, l.journal.file.records)
	l.unsaved, l.snapshotTime = 0, time.Since(began)
	return err
}
