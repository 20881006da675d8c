// Package teach carries out one whole run: it lets a method propose prompts, picks one on the
// validation split, measures it against the base prompt on the test split, and writes the run folder.
// A method that Tunes trains the student instead, which is measured against itself before.
package teach

import (
	"context"
	"errors"
	"time"

	"tipster/eval"
	"tipster/lm"
	"tipster/run"
	"tipster/task"
)

// Config is a run to carry out. Its Task and its models are what the Settings of the same names
// were loaded into; those are reached as Settings.Student and so on. Settings.Roles says which
// models are needed.
type Config struct {
	Settings
	Task    *task.Task
	Student eval.Student
	Teacher lm.Trainable
	Mutator lm.Generator
	Judge   lm.Generator
	// OpenTuned, for a method that Tunes, gives the model of a file that the Tunable Student saved.
	OpenTuned func(ctx context.Context, path string) (Tuned, error)
	// Hashes identify, by role, the weights of a model that is not lm.Hashed or is not yet loaded. An
	// empty one is not compared.
	Hashes   map[string]string
	Out      string           // the run folder
	Progress func(Progress)   // optional
	Now      func() time.Time // the budget's clock; nil is time.Now
	// FollowsPrompt says that PromptFile is another run's, which changes when that is carried on. A run
	// of its old prompt is then kept in earlier/N, and not refused.
	FollowsPrompt bool
	// FollowsStudent says the same of a student that is a tune run, which may also have moved.
	FollowsStudent bool
}

// Stored gives the result in Out if that holds a finished run of the same settings and data, and nil
// if the run has still to be done. An error says why it cannot be. It needs only Settings, Task and
// Out, so it can be asked before any model is loaded.
func Stored(config Config) (*Result, error) {
	l, err := newLesson(config)
	if err != nil {
		return nil, err
	}
	return l.stored()
}

// Run carries out a run, resumes it, or gives the result that Stored finds. If ctx ends first, the
// folder holds the best policy so far, and the error wraps that of ctx.
func Run(ctx context.Context, config Config) (*Result, error) {
	l, err := newLesson(config)
	if err != nil {
		return nil, err
	}
	if result, err := l.stored(); result != nil || err != nil {
		return result, err
	}
	if err := l.meetModels(ctx); err != nil {
		return nil, err
	}
	defer l.closeLearner()
	if l.folder, err = run.Open(l.Out, l.plan); err != nil {
		return nil, run.AdviseRoom(err)
	}
	if err := l.openJournal(); err != nil {
		return nil, errors.Join(run.AdviseRoom(err), l.folder.Close())
	}
	result, err := l.teach(ctx)
	if err != nil {
		err = run.AdviseRoom(l.stop(ctx, err))
	}
	return result, errors.Join(err, l.journal.Close(), l.folder.Close())
}
