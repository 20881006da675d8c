package rlloop

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/lm"
	"tipster/lm/draft"
	"tipster/method"
	"tipster/task"
)

// global is a trainer whose teacher writes one prompt for the whole task.
type global struct {
	trainer
	// The method's own: what the teacher is asked, how its reply is read, and how many
	// demonstrations it then writes.
	script draft.Script
	read   func(draft.Draft) tip
	shots  int
	remedy string // for a teacher that writes nothing of use

	ledger   ledger
	selected []eval.Candidate // drawn for selection, and not scored in training
}

// What tips are drawn for. Each purpose has noise of its own.
const (
	forTraining uint64 = iota << 32
	forSelection
	forReporting
)

func (g *global) write(ctx context.Context, count int, purpose uint64) ([]tip, error) {
	noise := func(i int) lm.Noise {
		return lm.Noise{Seed: g.Evaluator.Seed, Example: uint64(g.Step), Sample: purpose + uint64(i)}
	}
	scripts := slices.Repeat([]draft.Script{g.script}, count)
	var requests []shotRequest
	if g.shots > 0 {
		requests = g.shotRequests(count, g.shots, noise(0))
	}
	for _, request := range requests {
		scripts = append(scripts, request.Script)
	}
	for i := range scripts {
		scripts[i].Noise = noise(i)
	}
	drafts, err := g.ask(ctx, scripts)
	if err != nil {
		return nil, err
	}
	tips := make([]tip, count)
	for i := range tips {
		tips[i] = g.read(drafts[i])
	}
	for i, request := range requests {
		tips[i].prompt.Demonstrations = request.turns(drafts[count+i])
		tips[i].drafts = append(tips[i].drafts, drafts[count+i])
	}
	return tips, nil
}

// try writes a group of tips, rewards them on one new batch and enters them in the ledger. The best
// earlier tips meet the batch too, to firm up their evidence; they are not trained on.
func (g *global) try(ctx context.Context, formatReward float64, event *zerolog.Event) ([]tip, error) {
	g.lap(event, "")
	batch := g.Batches.Next(g.BatchSize)
	tips, err := g.write(ctx, g.GroupSize, forTraining)
	if err != nil {
		return nil, err
	}
	g.lap(event, "write_seconds")
	field := slices.Concat(tips, g.ledger.leaders(g.Rematches))
	paid, err := g.reward(ctx, field, func(int) []task.Example { return batch }, formatReward)
	if err != nil {
		return nil, err
	}
	g.ledger.add(g.Step, field, len(batch), batchShare(paid))
	g.lap(event, "score_seconds")
	return field[:len(tips)], nil
}

// drawIfDue is PRL's prompt selection. Validation is the same rows each time, so comparing all that
// were drawn at the end picks what a running best would.
func (g *global) drawIfDue(ctx context.Context) error {
	if !g.due() {
		return nil
	}
	return g.draw(ctx, g.SelectPrompts)
}

func (g *global) due() bool { return g.SelectEvery > 0 && g.Step%g.SelectEvery == 0 }

func (g *global) draw(ctx context.Context, count int) error {
	tips, err := g.write(ctx, count, forSelection)
	// They are taken to be as good as the teacher's recent tips.
	evidence := g.ledger.recent()
	for _, tip := range tips {
		if tip.whole() {
			g.selected = append(g.selected, eval.Candidate{Policy: tip.prompt, Step: g.Step, Evidence: evidence})
		}
	}
	return err
}

// Finish draws from the last teacher.
func (g *global) Finish(ctx context.Context) (err error) {
	count := g.SelectPrompts
	if count == 0 && len(g.Candidates()) == 0 {
		count = g.GroupSize
	}
	if count > 0 && (g.Step == 0 || !g.due()) {
		err = g.draw(ctx, count)
	}
	if len(g.Candidates()) == 0 {
		g.Note("Every tip was empty or cut off at %d tokens; %s may help.", g.TipTokens, cmp.Or(g.remedy, "a higher tip_tokens"))
	}
	return errors.Join(err, g.trainer.Finish(ctx))
}

// Candidates gives the whole tips of every step, if they are kept, and those drawn for selection.
func (g *global) Candidates() []eval.Candidate {
	if !g.KeepTips {
		return slices.Clone(g.selected)
	}
	return append(g.ledger.candidates(), g.selected...)
}

// Sample implements method.Sampler.
func (g *global) Sample(ctx context.Context, count int) ([]task.Policy, error) {
	tips, err := g.write(ctx, count, forReporting)
	policies := make([]task.Policy, len(tips))
	for i, tip := range tips {
		policies[i] = tip.prompt
	}
	return policies, err
}

func globalCost(s method.Settings) method.Cost {
	return method.Cost{Calls: (s.GroupSize + s.Rematches) * s.BatchSize * s.Samples, Writes: s.GroupSize}
}
