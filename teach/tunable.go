package teach

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tipster/eval"
	"tipster/journal"
	"tipster/lm"
	"tipster/method"
	"tipster/run"
)

// Tunable is a student that can be trained.
type Tunable interface {
	lm.Trainable
	lm.Encoder
	// SaveTuned writes a learner's adapter, with any that the student already has, for Config.OpenTuned.
	SaveTuned(learner lm.Learner, path string) error
}

// Tuned is a student with an adapter merged into it.
type Tuned interface {
	eval.Student
	Close()
}

// tuning is the state of a run that trains the student.
type tuning struct {
	student Tunable
	learner lm.Learner // without the journal
	seen    rowSet     // the rows trained on, in this run and those before it

	checkpoint  int // the step of the adapter to deploy, or noCheckpoint
	trainedTime time.Duration

	replyShare  float64 // of a time budget, for a reply of the starting student
	replyTokens float64 // its length
	baseTested  bool
}

// current is the student with its adapter. The Evaluator keeps its answers, so the learner must not.
type current struct {
	eval.Student
	learner lm.Generator
}

func (c current) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	return c.learner.Generate(ctx, requests)
}

// meetTrainee gives the student its adapter.
func (l *lesson) meetTrainee() (err error) {
	student, tunable := l.Student.(Tunable)
	if !tunable || l.OpenTuned == nil {
		return fmt.Errorf("the method %s trains its student, which must be Tunable, and needs OpenTuned", l.Method)
	}
	spec := l.adapter()
	spec.NoReference = !l.method.Anchored || l.KLWeight == 0
	if l.learner, err = student.NewLearner(spec); err != nil {
		return fmt.Errorf("the student cannot be tuned: %w", err)
	}
	l.tuning.student, l.tuning.learner, l.tuning.checkpoint = student, l.learner, noCheckpoint
	return nil
}

func (l *lesson) trainee() method.Trainee {
	t := method.Trainee{
		Learner: l.learner, Encoder: l.tuning.student, Current: current{l.Student, l.tuning.learner},
		Saw: l.tuning.seen.add, Checkpoint: l.checkpoint,
		// The steps too go through the journal, as a resumed run may be given more.
		Done: func() float64 { return journal.Decide(l.journal, "schedule", l.trainingDone) },
	}
	if l.Steps != nil {
		t.FixedSteps, t.FirstSteps = true, l.kept("steps", func() int { return *l.Steps })
	}
	return t
}

// tune trains the student, and tests it against itself before.
func (l *lesson) tune(ctx context.Context) (*Result, error) {
	began := l.budget.Elapsed()
	if err := l.learn(ctx); err != nil {
		return nil, l.explainDivergence(err)
	}
	l.tuning.trainedTime = l.budget.Elapsed() - began
	l.closeLearner()

	l.enter(Selecting)
	until := l.heldOutEnd()
	student, err := l.OpenTuned(ctx, l.checkpointPath(l.tuning.checkpoint))
	if err != nil {
		return nil, fmt.Errorf("merging the adapter into the student: %w", err)
	}
	defer student.Close()
	tuned := l.evaluator.Tuned(student)
	if err := l.validateTuned(ctx, tuned, until); err != nil {
		return nil, err
	}
	return l.testTuned(ctx, tuned, until)
}

func (l *lesson) explainDivergence(err error) error {
	if !errors.Is(err, lm.ErrNotFinite) {
		return err
	}
	kept := "No checkpoint had been made"
	if l.tuning.checkpoint != noCheckpoint {
		kept = fmt.Sprintf("The last good checkpoint, of step %d, stays in %s", l.tuning.checkpoint, l.folder.Path(run.StudentAdapterFile))
	}
	return fmt.Errorf("at step %d %w. %s; try a lower learning_rate, with another --out", l.env.Step, lm.ErrNotFinite, kept)
}
