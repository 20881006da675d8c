package auto

import (
	"cmp"
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/rlloop"
	mutation "tipster/search"
)

// source is one way to come by new prompts.
type source struct {
	name    string
	prior   float64 // its share of the budget until it has a record
	propose func(context.Context, *zerolog.Event) ([]*member, error)

	spent, paid float64 // shares of training, and falls in the leader's loss
}

// sources shares the budget out by what is paying.
type sources struct {
	list     []*source
	last     *source // of the step before, which has yet to be charged
	progress float64
	steps    int
}

// writerPrior gives a model that writes instructions its first turn after about five other steps.
const writerPrior = 0.18

func (s *search) newSources() (all sources) {
	if s.room.shots > 0 {
		all.list = append(all.list, &source{name: "demonstrations", prior: 1, propose: s.vary})
	}
	if s.TryReflection && s.Mutator != nil {
		s.mutator = mutation.NewReflector(s.Env)
		all.list = append(all.list, &source{name: "reflection", prior: writerPrior, propose: s.reflect})
	}
	if s.TryTeacher && s.Teacher != nil {
		s.teacher = rlloop.NewCoach(s.Env)
		all.list = append(all.list, &source{name: "teacher", prior: writerPrior, propose: s.coach})
	}
	return all
}

// charge bills the last step to its source.
func (all *sources) charge(progress float64) {
	if all.last != nil {
		cost := progress - all.progress
		if cost <= 0 { // a step with nothing to score is free in a budget of calls, but must still end its source's turn
			const least = 1e-4
			cost = max(least, all.spent()/float64(max(1, all.steps)))
		}
		all.last.spent += cost
		all.steps++
	}
	all.last, all.progress = nil, progress
}

func (all *sources) spent() (sum float64) {
	for _, source := range all.list {
		sum += source.spent
	}
	return sum
}

// next is the source that is furthest below its share. That grows with the square of what it has paid
// over what the same spending paid on average, each with one average step added for doubt.
func (all *sources) next() *source {
	spent, paid := all.spent(), 0.0
	for _, source := range all.list {
		paid += source.paid
	}
	steps := float64(max(1, all.steps))
	turn := func(source *source) float64 {
		merit := 1.0
		if paid > 0 && spent > 0 {
			merit = (source.paid/paid + 1/steps) / (source.spent/spent + 1/steps)
		}
		return (source.spent + spent/steps) / (source.prior * merit * merit)
	}
	all.last = slices.MinFunc(all.list, func(a, b *source) int { return cmp.Compare(turn(a), turn(b)) })
	return all.last
}
