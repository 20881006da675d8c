package method

import (
	"context"

	"tipster/eval"
	"tipster/lm"
	"tipster/task"
)

// Trainee is the student with an adapter in training. Its Learner gives each sequence one Terms: the
// sum over its tokens.
type Trainee struct {
	lm.Learner
	lm.Encoder
	// Current answers with the adapter as it stands, more slowly than the student without one.
	Current eval.Student
	// Done is the share of the training's steps or budget that is gone, 0..1. It is 0 with no limit.
	Done func() float64
	// FixedSteps says that the user chose the number of steps, so the method must not end sooner.
	// FirstSteps then gives the number that the run began with, however it has been raised since.
	FixedSteps bool
	FirstSteps func() int
	// Saw must be told of each row that the adapter learns from.
	Saw func(task.Example)
	// Checkpoint makes the adapter, as it stands, the run's.
	Checkpoint func(context.Context) error
}

// Tuner is the Search of a method that trains the student. Its last Checkpoint is what it deploys.
type Tuner interface {
	Search
	Finisher
	Trained() Trained
}

// Trained is what a Tuner has done so far.
type Trained struct {
	Sequences   int     `json:"sequences"`
	Tokens      int     `json:"tokens"` // of prompts and replies
	ReplyTokens int     `json:"reply_tokens"`
	Epochs      float64 `json:"epochs,omitempty"`
	// The validation loss with no adapter and at the checkpoint, for a method that has one.
	LossBefore *float64 `json:"validation_loss_before,omitempty"`
	Loss       *float64 `json:"validation_loss,omitempty"`
}
