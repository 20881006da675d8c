package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"tipster/eval"
	"tipster/lm"
	"tipster/method"
	"tipster/task"
)

const (
	// barrenRows in a row with nothing to learn from are enough to give up.
	barrenRows = 256
	// collectedCalls go to the student at once: enough to fill its batches.
	collectedCalls = 256
)

// sampler gives a copy of e that keeps its replies' tokens. With varied, a greedy task is sampled too.
func sampler(env *method.Env, e *eval.Evaluator, varied bool) *eval.Evaluator {
	e, t := e.Fresh(), *env.Task
	if env.RolloutTemperature > 0 || varied && e.Greedy() {
		t.Sampling.Temperature, t.RankLabels = cmp.Or(env.RolloutTemperature, 1), false
	}
	e.Task, e.KeepsIDs = &t, true
	return e
}

// checkSamples refuses a group that has nothing to compare.
func checkSamples(s method.Settings, _ *task.Task) error {
	if s.Samples < 2 {
		return fmt.Errorf("samples is %d; replies to one row are compared, so it must be at least 2", s.Samples)
	}
	if s.RolloutTemperature > 0 {
		if err := lm.CheckTemperature(s.RolloutTemperature); err != nil {
			return fmt.Errorf("rollout_%w", err)
		}
	}
	return checkNoPrompt(s)
}

// asSampled gives the outcomes as sequences, under the base prompt.
func asSampled(env *method.Env, row task.Example, outcomes ...eval.Outcome) (item, error) {
	empty, err := env.Trainee.Encode(env.Task.Input(env.Evaluator.Base(), row.Input), "")
	replies := make([]lm.Sequence, len(outcomes))
	for i, outcome := range outcomes {
		replies[i] = lm.Sequence{Prompt: empty.Prompt, Reply: outcome.IDs}
	}
	return item{row, replies}, err
}

func byScore(a, b eval.Outcome) int { return cmp.Compare(a.Score, b.Score) }

// tally is how the student did on the rows that it was tried on.
type tally struct {
	rows, replies int
	sum           float64
}

func (t *tally) add(outcomes []eval.Outcome) {
	t.rows, t.replies = t.rows+1, t.replies+len(outcomes)
	for _, outcome := range outcomes {
		t.sum += outcome.Score
	}
}

// whyAlike explains rows whose replies all had one score.
func (t *tally) whyAlike() string {
	switch t.sum {
	case float64(t.replies):
		return fmt.Sprintf("all %d replies to %d rows were right, so there is no loser; give harder rows, or raise rollout_temperature", t.replies, t.rows)
	case 0:
		return fmt.Sprintf("all %d replies to %d rows were wrong, so there is no winner; start from a student that is sometimes right, such as one from `tipster tune sft`", t.replies, t.rows)
	}
	return fmt.Sprintf("each of %d rows gave all its replies one score, so there is no winner and no loser; raise samples or rollout_temperature", t.rows)
}

// collect has the starting student answer training rows, each once, for collect_share of the budget.
// It gives those that take accepted.
func collect(ctx context.Context, env *method.Env, e *eval.Evaluator, prompt task.Policy, take func(task.Example, []eval.Outcome) (bool, error)) (taken []task.Example, tried tally, err error) {
	samples, wanted, callsLeft := env.Samples, len(env.Pool), env.Allowance(env.CollectShare)
	if e.Greedy() {
		samples = 1
	}
	if env.Trainee.FixedSteps {
		wanted = max(1, env.Trainee.FirstSteps()) * env.BatchSize
	}
	rows, inputs := method.NewBatches(env.Pool, false, e.Seed), map[uint64]bool{}
	for tried.rows < len(env.Pool) && len(taken) < wanted && (len(taken) > 0 || tried.rows < barrenRows) {
		affordable := callsLeft() / samples
		if affordable < 1 && tried.rows > 0 {
			break
		}
		// Early calls are small, as the speed is not yet known.
		count := min(max(1, min(affordable, collectedCalls/samples, max(env.BatchSize, 2*tried.rows))), len(env.Pool)-tried.rows)
		sheets, err := e.Fresh().Sample(ctx, []eval.Trial{{Policy: prompt, Examples: rows.Next(count)}}, 0, samples)
		if err != nil {
			return nil, tried, err
		}
		for x, row := range sheets[0].Examples {
			outcomes := sheets[0].Outcomes[x]
			if tried.add(outcomes); inputs[row.ID] {
				continue
			}
			if inputs[row.ID], err = take(row, outcomes); err != nil {
				return nil, tried, err
			} else if inputs[row.ID] {
				taken = append(taken, row)
			}
		}
	}
	return slices.Clip(taken), tried, nil
}
