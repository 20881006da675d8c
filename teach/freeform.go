package teach

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/lm"
	"tipster/rlloop"
	"tipster/run"
)

var freeformMethod = method{
	stepCalls: func(s Settings) int { return s.GroupSize * s.BatchSize },
	start:     startFreeform,
}

// freeform is rlloop.FreeForm as a search.
type freeform struct {
	lesson  *lesson
	loop    rlloop.FreeForm
	refused int
}

func startFreeform(ctx context.Context, l *lesson) (search, error) {
	if l.Teacher == nil {
		return nil, errors.New("the method freeform trains a teacher; give one with --teacher")
	}
	pool, err := rlloop.Borderline(ctx, l.evaluator, l.RL, l.allowance(l.BorderlineShare))
	if err != nil {
		return nil, err
	}
	l.send(l.event("pool").Int("rows", len(pool.Examples)).Str("unfiltered", pool.Unfiltered))
	if pool.Unfiltered != "" {
		l.note("The teacher drew on all %d training rows: %s.", len(pool.Examples), pool.Unfiltered)
	} else if err := run.WriteLines(l.folder, filepath.Join(run.SplitsDir, "pool.jsonl"), splitRows(pool.Examples)); err != nil {
		return nil, err
	}

	teacher, err := l.Teacher.NewLearner(lm.LoRA{Rank: l.LoRARank, Alpha: l.LoRAAlpha, Targets: l.LoRATargets, Seed: l.Seed})
	if err != nil {
		return nil, fmt.Errorf("giving the teacher an adapter: %w", err)
	}
	f := &freeform{lesson: l, loop: rlloop.FreeForm{
		Settings:  l.RL,
		Teacher:   teacher,
		Evaluator: l.evaluator,
		Batches:   rlloop.NewBatches(pool.Examples, len(l.Task.Labels) > 0, l.Seed),
	}}
	if l.stepsDone() {
		if err := f.loop.Draft(ctx); err != nil {
			teacher.Close()
			return nil, err
		}
	}
	return f, nil
}

func (f *freeform) step(ctx context.Context, event *zerolog.Event) (stepSummary, error) {
	report, err := f.loop.Step(ctx)
	if err != nil {
		return stepSummary{}, err
	}
	if report.Refused {
		f.refused++
	}
	var mean stepSummary
	var cutOff float64
	best, n, tips := math.Inf(-1), float64(len(report.Tips)), zerolog.Arr()
	for _, tip := range report.Tips {
		mean.reward, mean.score, best = mean.reward+tip.Reward/n, mean.score+tip.Score/n, max(best, tip.Reward)
		if tip.CutOff {
			cutOff++
		}
		tips.Dict(zerolog.Dict().Str("id", eval.PromptID(tip.Prompt())).Str("text", tip.Text).
			Bool("cut_off", tip.CutOff).Float64("score", tip.Score).Float64("reward", tip.Reward))
	}
	event.Float64("best_reward", best).
		Float64("entropy", report.Entropy).Float64("entropy_weight", report.EntropyWeight).Float64("kl", report.KL).
		Float64("gradient_norm", report.GradientNorm).Bool("refused", report.Refused).
		Float64("tip_tokens", report.TipTokens).Float64("cut_off", cutOff/n).
		Float64("write_seconds", report.Writing.Seconds()).
		Float64("score_seconds", report.Scoring.Seconds()).
		Float64("update_seconds", report.Updating.Seconds()).
		Array("tips", tips)
	return mean, nil
}

func (f *freeform) candidates() []eval.Candidate { return f.loop.Candidates() }

func (f *freeform) finish() error {
	defer f.loop.Teacher.Close()
	if f.refused > 0 {
		f.lesson.note("%d of the updates were not finite and were skipped; a lower learning_rate may help.", f.refused)
	}
	if len(f.candidates()) == 0 {
		f.lesson.note("Every tip was empty or cut off at %d tokens; a higher tip_tokens may help.", f.loop.TipTokens)
	}
	return f.lesson.folder.WriteWith(run.AdapterFile, f.loop.Teacher.Save)
}
