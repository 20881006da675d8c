// Package method is the shape that every way of learning a prompt has, and what they all draw on:
// settings, training batches and rewards. The budget, selection, the test and the run folder are
// package teach's, and no method's concern.
package method

import (
	"context"
	"errors"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/task"
)

// Method describes one way to learn a prompt, or to train the student.
type Method struct {
	// Teacher and Mutator say which models it needs besides the student.
	Teacher, Mutator bool
	// Mixes says that it draws on other methods: it does without a model that is absent or switched off,
	// has no presets, and takes its sizes from AutoSettings.
	Mixes bool
	// Tunes says that it trains the student, through Env.Trainee, and that its Search is a Tuner.
	// Anchored says that the loss has a KL term, and Collects that replies are sampled before the first step.
	Tunes, Anchored, Collects bool
	// Borderline narrows Env.Pool to the rows on which prompts can differ, where those can be found.
	Borderline bool
	// Defaults are the settings that differ from the common defaults, as TOML.
	Defaults string
	// WithShots is more of them, for when the user asks for demonstrations and for no preset.
	WithShots string
	// Paper is the published settings, as TOML texts that are applied in order over Defaults.
	Paper []string
	// Variants are further presets, by name, each applied over Paper.
	Variants map[string]string
	// Varies, which is optional, says whether the prompt that it yields depends on the input.
	Varies func(Settings) bool
	// Check, which is optional, refuses settings or a task that the method cannot work with.
	Check func(Settings, *task.Task) error
	// Cost is about the most that one step asks for. It is zero for a method that takes no steps.
	Cost func(Settings) Cost
	// Start does no more than what must come before the first step.
	Start func(context.Context, *Env) (Search, error)
}

// Cost is an amount of model work.
type Cost struct {
	Calls  int // to the student
	Usual  int // calls, where Calls is only the least that a step can do with
	Writes int // texts of up to TipTokens from the teacher or the mutator
	Rows   int // that the student is trained on
}

// Search is a method under way.
type Search interface {
	// Step does one update or round, and adds its diagnostics to the event. The budget may end it at
	// any model call, with an error that it must pass on; Candidates is still asked afterwards.
	Step(context.Context, *zerolog.Event) (Summary, error)
	// Candidates gives the policies fit to deploy that it has so far, in any order.
	Candidates() []eval.Candidate
}

// Summary holds means over the prompts that a step tried.
type Summary struct {
	Reward, Score float64
	// Learned says that the step had something to train on, even if the student was asked nothing new.
	Learned bool
	// A Tuner also gives its loss, if that means anything, and how far along its schedule it is.
	Loss, Done float64
}

// ErrDone is returned by Step, in place of a step, when the method has reached its own end.
var ErrDone = errors.New("the method has finished")

// Finisher is a Search with something to do after its last step.
type Finisher interface {
	Finish(context.Context) error
}

// Sampler is a Search that can say what it would deploy now with no selection, for the papers'
// curves and means. Nothing is chosen by how these do.
type Sampler interface {
	Sample(ctx context.Context, count int) ([]task.Policy, error)
}

// Composite is a Search whose result is made of parts that can also be tested alone.
type Composite interface {
	Parts() []task.Policy
}

// Ready is the Search of a method that takes no steps.
type Ready []eval.Candidate

// Step has nothing to do.
func (Ready) Step(context.Context, *zerolog.Event) (Summary, error) { return Summary{}, ErrDone }

// Candidates gives those that it was made of.
func (r Ready) Candidates() []eval.Candidate { return r }

// AlwaysVaries is Method.Varies for a method that never yields one fixed prompt.
func AlwaysVaries(Settings) bool { return true }
