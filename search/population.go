// Package search has the methods in which a mutator model rewrites prompts and nothing is trained:
// reflective search (Learning to Teach, section 3.5), and PRL's baselines APE, APO and EvoPrompt.
package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/method"
	"tipster/pareto"
	"tipster/task"
)

// baselineOfPRL is what PRL's search baselines share: a large mutator that needs no steering, one
// set of rows to score on, and the label-only line of its Appendix E.
const baselineOfPRL = `
	steer = false
	label_line = true
	fresh_rows = false
	batch_size = 200`

// member is a prompt, and what is known of it.
type member struct {
	rewrite
	prompt task.Prompt // as the student gets it
	step   int

	cells           pareto.Vector // rewards, by row
	scores          float64       // summed over cells
	skill, evidence float64       // see rate
	rejected        bool          // it is no candidate

	replies  int       // how many have been read
	failures []failure // the latest
}

func (m *member) score() float64 { return m.scores / float64(max(1, len(m.cells))) }

// shows reports whether the prompt gives the row's answer away.
func (m *member) shows(e task.Example) bool {
	return slices.ContainsFunc(m.turns, func(turn task.Turn) bool { return turn.Input == e.Input })
}

// population is every prompt tried on one pool of rows.
type population struct {
	*mutator
	members []*member // the first is the base prompt
	seen    map[string]bool

	batches *method.Batches
	panel   []task.Example // the rows that stay the same
	cellOf  map[uint64]int // by example ID
}

func newPopulation(m *mutator, pool []task.Example, panelRows int) *population {
	p := &population{
		mutator: m, seen: map[string]bool{}, cellOf: map[uint64]int{},
		batches: method.NewBatches(pool, m.BalanceLabels && len(m.Task.Labels) > 0, m.Random.Uint64()),
	}
	p.panel = p.batches.Next(panelRows)
	p.adopt([]rewrite{{text: p.withLabelLine(m.Task.BasePrompt)}}, 1)
	return p
}

// startPopulation is for the methods that search all the rows at once, for an instruction.
func startPopulation(env *method.Env) *population {
	return newPopulation(newMutator(env, env.ShotsOr(0)), env.Pool, env.BatchSize)
}

func (p *population) base() *member { return p.members[0] }

// adopt makes members of the first rewrites that are new, up to a limit.
func (p *population) adopt(rewrites []rewrite, limit int) (children []*member) {
	for _, r := range rewrites {
		prompt := task.Prompt{Instruction: r.text, Demonstrations: r.turns}
		if id := prompt.ID(); p.seen[id] {
			p.tally.repeated++
		} else if len(children) < limit {
			p.seen[id], children = true, append(children, &member{rewrite: r, prompt: prompt, step: p.Step})
		}
	}
	p.members = append(p.members, children...)
	rankUnscoredLast(p.members)
	return children
}

// rows gives the next batch to score on.
func (p *population) rows() []task.Example {
	if p.FreshRows {
		return p.batches.Next(p.BatchSize)
	}
	return p.panel
}

// breed has the mutator write a prompt for each brief, and scores the new ones beside the leader.
func (p *population) breed(ctx context.Context, op operator, briefs []brief) ([]*member, error) {
	rewrites, err := p.rewrite(ctx, op, briefs)
	if len(p.members) == 1 {
		for i := range rewrites {
			rewrites[i].text = p.withLabelLine(rewrites[i].text)
		}
	}
	children := p.adopt(rewrites, len(rewrites))
	if err != nil || len(children) == 0 {
		return nil, err
	}
	return children, p.measure(ctx, append([]*member{p.leader()}, children...), p.rows())
}

// measure scores members in one call, each on those of the rows that it has neither met nor shows.
func (p *population) measure(ctx context.Context, members []*member, rows []task.Example) error {
	trials := make([]eval.Trial, len(members))
	for i, m := range members {
		met := func(e task.Example) bool { return m.cells.Has(p.cell(e)) || m.shows(e) }
		trials[i] = eval.Trial{Policy: m.prompt, Examples: slices.DeleteFunc(slices.Clone(rows), met)}
	}
	sheets, err := p.Measure(ctx, trials)
	if err != nil {
		return err
	}
	for i, m := range members {
		for x, score := range sheets[i].Scores() {
			if cell := p.cell(sheets[i].Examples[x]); !m.cells.Has(cell) { // a batch may repeat a rare label's row
				m.cells.Set(cell, p.Pay(score))
				m.scores += score
			}
		}
		if !p.Exact() {
			m.readReplies(sheets[i])
		}
	}
	rate(p.members, len(p.cellOf))
	return nil
}

func (p *population) cell(e task.Example) int {
	if _, known := p.cellOf[e.ID]; !known {
		p.cellOf[e.ID] = len(p.cellOf)
	}
	return p.cellOf[e.ID]
}

// best gives up to count of the members, the best first. The older wins a tie.
func best(members []*member, count int) []*member {
	ranked := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return m.rejected })
	slices.SortStableFunc(ranked, func(a, b *member) int { return cmp.Compare(b.evidence, a.evidence) })
	return ranked[:min(count, len(ranked))]
}

func (p *population) leader() *member { return best(p.members, 1)[0] }

// report ends a step. One that had no new prompt to try gives the leader's figures.
func (p *population) report(event *zerolog.Event, tried []*member) (mean method.Summary) {
	leader := p.leader()
	p.reportTally(event.Int("tried", len(tried)).Str("best", leader.prompt.ID()).Float64("best_score", leader.score()))
	if len(tried) == 0 {
		tried = []*member{leader}
	}
	for _, m := range tried {
		mean.Score += m.score() / float64(len(tried))
		for _, cell := range m.cells {
			mean.Reward += cell.Value / float64(len(m.cells)*len(tried))
		}
	}
	return mean
}

// Candidates implements method.Search.
func (p *population) Candidates() (candidates []eval.Candidate) {
	for _, m := range p.members {
		c := eval.Candidate{Policy: m.prompt, Step: m.step, Score: m.score(), Rows: len(m.cells), Evidence: m.evidence}
		if m.parent != nil {
			c.Parent = m.parent.prompt.ID()
		}
		if !m.rejected {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// Finish says why a search had little to show.
func (p *population) Finish(context.Context) error {
	p.explain(p.base())
	return nil
}
