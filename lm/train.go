package lm

import (
	"context"
	"errors"
	"io"
)

// LoRA describes a new adapter. It starts as no change to the model.
type LoRA struct {
	Rank    int
	Alpha   float64
	Targets []string // any of LoRATargets
	Seed    uint64
	// NoReference is for a loss with no KL term, which is then given as 0. It saves a pass over the model.
	NoReference bool
}

// LoRATargets names the matrices of a layer that an adapter can change.
func LoRATargets() []string { return []string{"q", "k", "v", "o", "gate", "up", "down"} }

// Trainable is a model that can be given an adapter to train. The model itself does not change.
type Trainable interface {
	NewLearner(LoRA) (Learner, error)
}

// Terms holds one number for each of the three quantities that a loss is made of. They are exact,
// over the whole vocabulary, at the temperature given to the Learner.
type Terms struct {
	Logprob float64 // of the token
	Entropy float64 // of the distribution that the token came from
	KL      float64 // from that distribution to the reference's: the model without the adapter
}

// Sequence is a prompt and a reply to learn from, as token ids, so that it trains as it was sampled.
type Sequence struct {
	Prompt []int32
	Reply  []int32
	// Weights has an entry for each reply token. The loss is the sum, over tokens and the three
	// terms, of weight times term. Measure ignores it.
	Weights []Terms
}

// Encoder turns a written reply into what the model would have sampled to give it.
type Encoder interface {
	// Encode gives the input's tokens, and the reply's with the token that ends a turn. It has no Weights.
	Encode(in Input, reply string) (Sequence, error)
}

// AdamW is the settings of one optimizer step.
type AdamW struct {
	LearningRate float64
	WeightDecay  float64
	ClipNorm     float64 // the gradient is scaled down to this norm; 0 leaves it
}

// ErrNotFinite is returned by a step that was refused. The adapter is unchanged.
var ErrNotFinite = errors.New("the loss or its gradient is not finite")

// Learner is a model with an adapter in training. It generates with the adapter as it now stands.
type Learner interface {
	Generator
	// Measure returns the terms of every reply token.
	Measure(ctx context.Context, sequences []Sequence, temperature float64) ([][]Terms, error)
	// Accumulate is Measure that also adds the loss's gradient to what the next Step applies.
	// The prefix that all the prompts share is computed once.
	Accumulate(ctx context.Context, sequences []Sequence, temperature float64) ([][]Terms, error)
	// Step applies and clears the gradient, and returns its norm before clipping.
	Step(ctx context.Context, settings AdamW) (norm float64, err error)
	// Save writes the adapter as a GGUF file that llama.cpp loads with --lora.
	Save(path string) error
	Close()
}

// Snapshotter is a Learner whose adapter and optimizer can be stored between steps.
type Snapshotter interface {
	Snapshot(io.Writer) error
	// Restore takes what a Learner of the same model and LoRA wrote.
	Restore(state []byte) error
}
