package method

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"tipster/eval"
	"tipster/lm"
	"tipster/task"
)

// A revision is a release that changed a method's steps. A run is resumed by taking its steps again, so it
// keeps the one that it began with.
const (
	RacesOverlapLonger = iota + 1
	KnowsSpellings
	WeighsTraining

	Revision = WeighsTraining // that a new run has
)

// Env is what a method works with. A method reads no split but Pool and Task.Train.
type Env struct {
	Settings
	Task      *task.Task
	Evaluator *eval.Evaluator
	Teacher   lm.Learner // with a new adapter
	Mutator   lm.Generator
	Trainee   Trainee        // for a method that Tunes
	Pool      []task.Example // the rows to learn on
	Batches   *Batches       // of Pool
	Random    *rand.Rand     // seeded by the run
	Revision  int
	// Step is the number of the step under way, from 1. It is 0 before the first.
	Step int
	// Allowance sets aside a share of the run for preparation, and gives the student calls left in it.
	Allowance func(share float64) func() int
	// Progress is the share of training that is done, 0 to 1. It falls again if the budget is raised.
	Progress func() float64
	// Keep is for a number that may come out otherwise after a resume, such as a server's. It gives the first.
	Keep func(name string, number int) int
	// Note adds a sentence to the result.
	Note func(format string, values ...any)
}

// NewEnv makes an Env that learns on pool, with no limit on preparation and nobody to read notes.
func NewEnv(s Settings, e *eval.Evaluator, pool []task.Example) *Env {
	return &Env{
		Settings: s, Task: e.Task, Evaluator: e, Pool: pool, Revision: Revision,
		Batches:   NewBatches(pool, s.BalanceLabels && len(e.Task.Labels) > 0, e.Seed),
		Random:    rand.New(rand.NewPCG(e.Seed, 1)),
		Allowance: func(float64) func() int { return func() int { return math.MaxInt32 } },
		Progress:  func() float64 { return 0 },
		Keep:      func(_ string, number int) int { return number },
		Note:      func(string, ...any) {},
	}
}

// ShotsOr is the number of demonstrations that the user asked for, or else the method's own choice.
func (env *Env) ShotsOr(otherwise int) int {
	if env.Shots == nil {
		return otherwise
	}
	return *env.Shots
}

// Exact reports whether Measure gives probabilities in place of replies.
func (env *Env) Exact() bool { return env.ExactReward && env.Evaluator.Enumerable() }

// floorShare of the reward's offset is a probability too small to matter to the reward.
const floorShare = 0.05

// Measure scores trials for training, in one call to the student. Under the exact reward a score is
// the probability of a right reply, and there is no output. Replies get fresh noise each step.
func (env *Env) Measure(ctx context.Context, trials []eval.Trial) ([]eval.Sheet, error) {
	if env.Exact() {
		return env.Evaluator.Likelihood(ctx, trials, env.RewardTemperature, floorShare*env.RewardOffset)
	}
	// The noise is none that the borderline pool was chosen on.
	return env.Evaluator.Sample(ctx, trials, env.BorderlineSamples+env.Step*env.Samples, env.Samples)
}

// Pay is the reward for a score from Measure. A probability itself would pay a prompt that always
// gives one label; its logarithm does not.
func (env *Env) Pay(score float64) float64 {
	if env.Exact() {
		return math.Log(score + env.RewardOffset)
	}
	return score
}

// Rewards gives the reward on each example of a sheet from Measure.
func (env *Env) Rewards(sheet eval.Sheet) []float64 {
	rewards := sheet.Scores()
	for x, score := range rewards {
		rewards[x] = env.Pay(score)
	}
	return rewards
}

// Summarize gives the mean reward and score of sheets from Measure.
func (env *Env) Summarize(sheets []eval.Sheet) (mean Summary) {
	for _, sheet := range sheets {
		mean.Reward += stat.Mean(env.Rewards(sheet), nil) / float64(len(sheets))
		mean.Score += stat.Mean(sheet.Scores(), nil) / float64(len(sheets))
	}
	return mean
}

// turnTokens keeps out a demonstration that would slow every call. Past turnBytes it is not even counted.
const turnTokens, turnBytes = 512, 1 << 16

// TurnOf gives a row as a demonstration. It shows the working, where the task knows it and it is not too long.
func (env *Env) TurnOf(row task.Example) (task.Turn, bool, error) {
	for _, reasoning := range []bool{true, false} {
		turn, ok := env.Task.Demonstration(row, reasoning)
		if !ok || len(turn.Input)+len(turn.Output) > turnBytes {
			continue
		}
		if tokens, err := env.Evaluator.Student.CountTokens(turn.Input + "\n" + turn.Output); err != nil || tokens <= turnTokens {
			return turn, err == nil, err
		}
	}
	return task.Turn{}, false, nil
}

// Spin draws an index in proportion to its weight, or evenly if there is no weight at all.
func (env *Env) Spin(weights []float64) int {
	drawn, total := env.Random.IntN(len(weights)), 0.0
	for i, weight := range weights {
		if total += weight; env.Random.Float64()*total < weight {
			drawn = i
		}
	}
	return drawn
}
