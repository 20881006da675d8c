package search

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/method"
	"tipster/task"
)

// Reflect is Reflective Evolutionary Prompt Search (Learning to Teach, section 3.5): the mutator reads
// a prompt's failures and rewrites it. Outside the paper preset:
//   - a step tries several children, and races them against their parent;
//   - a parent is drawn in proportion to the cells that it leads, as in GEPA;
//   - some children keep the instruction, and show failed rows as demonstrations.
var Reflect = method.Method{
	Mutator: true, Borderline: true,
	Defaults: reflectDefaults,
	Paper:    []string{method.LearningToTeach, publishedReflection, `borderline_rows = 1500`},
	Variants: reflectVariants,
	Cost:     reflectCost,
	Start: func(_ context.Context, env *method.Env) (method.Search, error) {
		return newReflection(newMutator(env, reflectShots(env)), env.Pool), nil
	},
}

const reflectDefaults = `group_size = 8`

// publishedReflection is Table 4. The paper sets no limit on attempts; steps is ours.
const publishedReflection = `
	steer = false
	group_size = 1
	batch_size = 64
	rows_shown = 4
	accept = "frontier"
	parent_choice = "uniform"
	mutations = 60
	steps = 600`

// The paper's text and its algorithm box accept by different rules.
var reflectVariants = map[string]string{"paper-weak-dominance": `accept = "parent"`}

func reflectCost(s method.Settings) method.Cost {
	batches := s.GroupSize + 2 // the children, and the parent twice
	if s.Accept == "race" {
		batches += (finalists(s.GroupSize) + 1) * panelBatches
	}
	return method.Cost{Calls: batches * s.BatchSize * s.Samples, Writes: s.GroupSize}
}

type reflection struct {
	*population
	accepted []*member // the first is the base prompt
}

func newReflection(m *mutator, pool []task.Example) *reflection {
	p := newPopulation(m, pool, panelBatches*m.BatchSize)
	return &reflection{p, []*member{p.base()}}
}

func (r *reflection) mutations() int { return len(r.accepted) - 1 }

// enough reports whether so many accepted mutations end the search.
func (m *mutator) enough(mutations int) bool { return m.Mutations > 0 && mutations >= m.Mutations }

// Step is the paper's Algorithm 3.
func (r *reflection) Step(ctx context.Context, event *zerolog.Event) (summary method.Summary, err error) {
	if r.enough(r.mutations()) {
		return summary, method.ErrDone
	}
	frontier := r.frontier()
	parent := r.drawParent(frontier)
	if err := r.findFailures(ctx, parent); err != nil {
		return summary, err
	}
	children, err := r.mutate(ctx, parent)
	if err != nil {
		return summary, err
	}
	accepted, err := r.judge(ctx, parent, children)
	if err != nil {
		return summary, err
	}
	r.accepted = append(r.accepted, accepted...)
	event.Str("parent", parent.prompt.ID()).Int("frontier", len(frontier)).Int("accepted", len(accepted))
	return r.report(event, children), nil
}

// mutate makes children that each differ from the parent in one way: instruction or demonstrations.
func (r *reflection) mutate(ctx context.Context, parent *member) ([]*member, error) {
	if len(parent.failures) == 0 {
		return nil, nil
	}
	var shown []rewrite
	for i := range r.GroupSize {
		if r.shots > 0 && (i+r.Env.Step)%2 == 0 {
			if child, ok, err := r.demonstrate(parent); err != nil {
				return nil, err
			} else if ok {
				shown = append(shown, child)
			}
		}
	}
	b := briefOn(parent)
	b.rows = r.failuresOf(parent)
	written, err := r.rewrite(ctx, mend, slices.Repeat([]brief{b}, r.GroupSize-len(shown)))
	return r.adopt(append(shown, written...), r.GroupSize), err
}
