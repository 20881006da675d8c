package baseline

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"tipster/eval"
	"tipster/lm"
	"tipster/method"
	"tipster/policy"
	"tipster/task"
)

const (
	defaultShots = 8
	// ownAnswersShare is the most of a run that goes on collecting the student's right answers.
	ownAnswersShare = 0.5
	rowsAtOnce      = 64
)

// publishedPool is section 3.6's: 404 verified solutions with their reasoning, one shown at a time.
const publishedPool = `
	shot_pool = 404
	shot_replies = "reasoning"
	shots = 1`

func checkShots(s method.Settings, t *task.Task) error {
	if s.Shots != nil && *s.Shots == 0 {
		return errors.New("this method shows demonstrations, so --shots must be at least 1")
	}
	_, err := givenPrompt(s, t)
	return err
}

// retrieval gives the prefix, and a pool of right replies to training rows.
func retrieval(ctx context.Context, env *method.Env) (r policy.Retrieval, err error) {
	r.Shots = env.ShotsOr(defaultShots)
	if r.Prefix, err = givenPrompt(env.Settings, env.Task); err != nil {
		return r, err
	}
	if env.ShotReplies == "reasoning" {
		r.Pool = knownReplies(env, true)
	}
	if len(r.Pool) == 0 && env.ShotReplies != "student" {
		if r.Pool = knownReplies(env, false); len(r.Pool) == 0 {
			env.Note("The rows hold no replies to show, so the demonstrations are the student's own right ones.")
		} else if env.ShotReplies == "reasoning" {
			env.Note("The rows hold no reasoning, so the demonstrations show only the answers.")
		}
	}
	if len(r.Pool) == 0 {
		r.Pool, err = ownReplies(ctx, env, r.Prefix)
	}
	if err == nil && len(r.Pool) == 0 {
		err = errors.New("the student got none of the training rows that it was given right, so there is nothing to show it; give a larger budget, or rows with answers and shot_replies=answer")
	}
	return r, err
}

func knownReplies(env *method.Env, reasoning bool) (pool []policy.Shot) {
	seen := map[uint64]bool{}
	for _, example := range env.Pool {
		if len(pool) == env.ShotPool {
			break
		}
		if turn, ok := env.Task.Demonstration(example, reasoning); ok && !seen[example.ID] {
			seen[example.ID], pool = true, append(pool, shotOf(env.Task, example, turn))
		}
	}
	return pool
}

// ownReplies keeps the student's whole, right replies, for as many rows as can be paid for.
func ownReplies(ctx context.Context, env *method.Env, prefix task.Prompt) (pool []policy.Shot, _ error) {
	calls := env.Allowance(ownAnswersShare)
	for rows := env.Pool; len(pool) < env.ShotPool; {
		count := min(len(rows), rowsAtOnce, calls())
		if count <= 0 {
			break
		}
		sheets, err := env.Evaluator.Score(ctx, []eval.Trial{{Policy: prefix, Examples: rows[:count]}})
		if err != nil {
			return nil, err
		}
		for x, samples := range sheets[0].Outcomes {
			if reply := samples[0]; reply.Score == 1 && reply.Finish != lm.Length && len(pool) < env.ShotPool {
				pool = append(pool, shotOf(env.Task, rows[x], task.Turn{Input: rows[x].Input, Output: strings.TrimSpace(reply.Output)}))
			}
		}
		rows = rows[count:]
	}
	return pool, nil
}

func shotOf(t *task.Task, e task.Example, turn task.Turn) policy.Shot {
	switch {
	case len(e.Numbers) > 0:
		return policy.Shot{Turn: turn, Stratum: strconv.Itoa(len(e.Numbers)), Numbers: e.Numbers, Target: e.Target}
	case len(t.Labels) > 0:
		return policy.Shot{Turn: turn, Stratum: e.Target}
	}
	return policy.Shot{Turn: turn}
}
