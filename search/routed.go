package search

import (
	"context"
	"errors"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/method"
	"tipster/policy"
	"tipster/task"
)

// Routed is Reflect with a population for each cluster of problems, and a router that gives a problem
// the best prompt of its cluster. The clusters take turns, where the paper draws one at random.
var Routed = method.Method{
	Mutator: true, Borderline: true,
	Defaults: reflectDefaults,
	Paper: []string{method.LearningToTeach, publishedReflection, `
		clusters = 5
		single_best = true`},
	Variants: reflectVariants,
	Check:    checkGroups,
	Cost:     reflectCost,
	Varies:   method.AlwaysVaries,
	Start:    startRouted,
}

type routed struct {
	*mutator
	routing  policy.Routing
	clusters []cluster   // the largest first
	history  [][]*member // each line-up of leaders so far, for the clusters that had had a turn
}

type cluster struct {
	*reflection
	name string
	rows []task.Example
}

func startRouted(_ context.Context, env *method.Env) (method.Search, error) {
	r := &routed{mutator: newMutator(env, reflectShots(env)), routing: policy.RoutingFor(env.Pool, env.Clusters)}
	index := map[string]int{}
	for _, row := range env.Pool {
		name := r.routing.Cluster(row)
		if _, seen := index[name]; !seen {
			index[name], r.clusters = len(r.clusters), append(r.clusters, cluster{name: name})
		}
		r.clusters[index[name]].rows = append(r.clusters[index[name]].rows, row)
	}
	slices.SortStableFunc(r.clusters, func(a, b cluster) int { return len(b.rows) - len(a.rows) })
	for i := range r.clusters {
		r.clusters[i].reflection = newReflection(r.mutator, r.clusters[i].rows)
	}
	return r, nil
}

// checkGroups refuses a group column that gives the target away: the target itself, or a finer class.
func checkGroups(_ method.Settings, t *task.Task) error {
	const enough = 8 // rows that agree with their group, for that to be no accident
	targets, agreeing, copies := map[string]string{}, 0, 0
	for _, e := range t.Train {
		target, seen := targets[e.Group]
		switch {
		case len(e.Numbers) > 0, seen && target != e.Target: // Countdown's target is no secret
			return nil
		case seen:
			agreeing++
		}
		if targets[e.Group] = e.Target; e.Group == e.Target {
			copies++
		}
	}
	if len(targets) > 1 && (agreeing >= enough || copies == len(t.Train)) {
		return errors.New("the group column holds the label: all rows of a group have the same target, so routing by it would read the answer; name another column as group, or none")
	}
	return nil
}

// Step is the paper's Algorithm 4: a step of Algorithm 3, on one cluster.
func (r *routed) Step(ctx context.Context, event *zerolog.Event) (method.Summary, error) {
	mutations := 0
	for _, c := range r.clusters {
		mutations += c.mutations()
	}
	if r.enough(mutations) {
		return method.Summary{}, method.ErrDone
	}
	defer r.recordLeaders()
	c := r.clusters[(r.Env.Step-1)%len(r.clusters)]
	return c.Step(ctx, event.Str("cluster", c.name))
}

func (r *routed) recordLeaders() {
	var leaders []*member
	for _, c := range r.clusters[:min(r.Env.Step, len(r.clusters))] {
		leaders = append(leaders, c.leader())
	}
	learned := slices.ContainsFunc(leaders, func(m *member) bool { return m.parent != nil })
	if learned && (len(r.history) == 0 || !slices.Equal(leaders, r.history[len(r.history)-1])) {
		r.history = append(r.history, leaders)
	}
}

// Candidates gives a router for each line-up, the latest first. A cluster with no prompt of its own
// gets that of the largest. Evidence is the gain over the base prompt, weighted by the clusters' sizes.
func (r *routed) Candidates() (candidates []eval.Candidate) {
	parent := r.Evaluator.Base().ID()
	for _, leaders := range r.history {
		router := &policy.Router{Routing: r.routing, Routes: map[string]task.Prompt{}, Fallback: leaders[0].prompt}
		candidate, scores := eval.Candidate{Policy: router, Parent: parent}, 0.0
		for i, m := range leaders {
			c := r.clusters[i]
			router.Routes[c.name] = m.prompt
			candidate.Evidence += (m.evidence - c.base().evidence) * float64(len(c.rows)) / float64(len(r.Pool))
			candidate.Step, candidate.Rows, scores = max(candidate.Step, m.step), candidate.Rows+len(m.cells), scores+m.scores
		}
		candidate.Score = scores / float64(max(1, candidate.Rows))
		candidates, parent = append(candidates, candidate), router.ID()
	}
	slices.Reverse(candidates)
	return candidates
}

// Parts implements method.Composite: the best prompt of each cluster that has had a turn.
func (r *routed) Parts() (parts []task.Policy) {
	for _, c := range r.clusters[:min(r.Env.Step, len(r.clusters))] {
		parts = append(parts, c.leader().prompt)
	}
	return parts
}

// Finish says why a search had little to show.
func (r *routed) Finish(context.Context) error {
	var bases []*member
	for _, c := range r.clusters {
		bases = append(bases, c.base())
	}
	r.explain(bases...)
	if steps := r.Env.Step; 0 < steps && steps < len(r.clusters) {
		r.Note("Only %d of the %d clusters had a step; the others get the prompt of the largest.", steps, len(r.clusters))
	}
	return nil
}
