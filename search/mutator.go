package search

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rs/zerolog"

	"tipster/lm"
	"tipster/lm/draft"
	"tipster/method"
)

// The most characters of an input or a reply that the mutator reads: a small one, a large one, and
// one whose context is nearly full.
const steeredExcerpt, freeExcerpt, leastExcerpt = 160, 2560, 20

// mutator asks the mutator model for texts, and keeps count of what became of them.
type mutator struct {
	*method.Env
	shots        int // the most demonstrations in a prompt
	excerpt      int // it shrinks until the requests fit the model's context
	calls        uint64
	opened       int   // replies
	tally, total tally // of this step, and of those before
}

type tally struct{ asked, tooLong, unfit, repeated int }

func newMutator(env *method.Env, shots int) *mutator {
	if env.Steer {
		return &mutator{Env: env, shots: shots, excerpt: steeredExcerpt}
	}
	return &mutator{Env: env, shots: shots, excerpt: freeExcerpt}
}

func (m *mutator) reportTally(event *zerolog.Event) {
	t := m.tally
	event.Int("asked", t.asked).Int("too_long", t.tooLong).Int("unfit", t.unfit).Int("repeated", t.repeated)
	m.total = tally{m.total.asked + t.asked, m.total.tooLong + t.tooLong, m.total.unfit + t.unfit, m.total.repeated + t.repeated}
	m.tally = tally{}
}

// rewrite asks for an instruction for each brief, and gives those that are fit to try.
func (m *mutator) rewrite(ctx context.Context, op operator, briefs []brief) (rewrites []rewrite, _ error) {
	for i := range briefs {
		if m.Steer {
			briefs[i].opener = m.nextOpener()
		}
	}
	texts, err := m.ask(ctx, op, briefs)
	if err != nil {
		return nil, err
	}
	for i, text := range texts {
		if text == "" {
			continue
		}
		r := m.liftExamples(rewrite{briefs[i].parent, text, briefs[i].parent.turns})
		switch tokens, err := m.Evaluator.Student.CountTokens(r.text); {
		case err != nil:
			return nil, fmt.Errorf("counting the tokens of a rewrite: %w", err)
		case tokens > m.TipTokens:
			m.tally.tooLong++
		case r.text == "" || briefs[i].quotedIn(r.text):
			m.tally.unfit++
		default:
			rewrites = append(rewrites, r)
		}
	}
	return rewrites, nil
}

// ask has the model answer all the briefs in one call. The text of an attempt that failed is empty.
func (m *mutator) ask(ctx context.Context, op operator, briefs []brief) ([]string, error) {
	texts, waiting, lessons := make([]string, len(briefs)), make([]int, len(briefs)), m.drawLessons()
	for i := range waiting {
		waiting[i] = i
	}
	m.calls++
	m.tally.asked += len(briefs)
	for len(waiting) > 0 {
		scripts := make([]draft.Script, len(waiting))
		for s, i := range waiting {
			scripts[s] = m.script(op, lessons, briefs[i])
			scripts[s].Noise = lm.Noise{Seed: m.Evaluator.Seed, Example: m.calls, Sample: uint64(i)}
		}
		drafts, err := draft.Write(ctx, m.Mutator, scripts, lm.Sampling{Temperature: m.TipTemperature, TopK: m.TipTopK, TopP: m.TipTopP})
		switch fault, refused := errors.AsType[*lm.RequestError](err); {
		case err == nil:
			for s, i := range waiting {
				texts[i] = m.read(op, briefs[i], scripts[s], drafts[s].Texts[0])
			}
			return texts, nil
		case !refused:
			return nil, err
		case m.excerpt > leastExcerpt:
			m.excerpt /= 2
		case len(lessons) > 0:
			lessons = lessons[1:]
		case m.calls == 1:
			return nil, fmt.Errorf("the mutator cannot take even a shortened request to rewrite the base prompt: %w", fault.Err)
		default:
			waiting = slices.Delete(waiting, fault.Index, fault.Index+1)
			m.tally.unfit++
		}
	}
	return texts, nil
}
