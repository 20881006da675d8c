package rlloop

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"tipster/eval"
	"tipster/task"
)

const (
	// trendReach is how many steps to either side show what the teacher was worth at a step.
	trendReach = 3
	// priorBatches pulls a tip's evidence toward the run's mean, so that a tip that did well twice
	// ranks above one that did as well once.
	priorBatches = 0.5
)

// ledger keeps every step's tips, and makes their rewards comparable although each step had a batch
// of its own.
type ledger struct {
	groups []group
	means  []float64 // each group's mean reward
}

type group struct {
	step, rows int
	tips       []tip
	batchShare float64
}

func (l *ledger) add(step int, tips []tip, rows int, batchShare float64) {
	var mean float64
	kept := slices.Clone(tips)
	for g := range kept {
		// What the student did is all that says how good a prompt is.
		kept[g].reward, kept[g].drafts = kept[g].reward-kept[g].bonus, nil
		mean += kept[g].reward / float64(len(kept))
	}
	l.groups, l.means = append(l.groups, group{step, rows, kept, batchShare}), append(l.means, mean)
}

// batchShare is the part of the chance in a step's mean reward that comes from which examples were
// drawn, and not from which tips were. Cells are rewards by tip, then by example.
func batchShare(cells [][]float64) float64 {
	byTip, byExample := make([]float64, len(cells)), make([]float64, len(cells[0]))
	for g, row := range cells {
		byTip[g] = stat.Mean(row, nil)
		floats.AddScaled(byExample, 1/float64(len(cells)), row)
	}
	ofExamples := stat.Variance(byExample, nil) / float64(len(byExample))
	ofTips := stat.Variance(byTip, nil) / float64(len(byTip))
	if !(ofExamples > 0) {
		return 0
	}
	return ofExamples / (ofExamples + ofTips)
}

// luck estimates how much easier than usual group i's batch was.
func (l *ledger) luck(i int) float64 {
	trend := stat.Mean(l.means[max(0, i-trendReach):min(len(l.means), i+trendReach+1)], nil)
	return l.groups[i].batchShare * (l.means[i] - trend)
}

// recent is the mean reward of the last few steps, or 0 before the first.
func (l *ledger) recent() float64 {
	if len(l.means) == 0 {
		return 0
	}
	return stat.Mean(l.means[max(0, len(l.means)-trendReach):], nil)
}

// leaders gives so many of the tips with the most evidence.
func (l *ledger) leaders(count int) (tips []tip) {
	if count == 0 {
		return nil
	}
	candidates := l.candidates()
	slices.SortStableFunc(candidates, func(a, b eval.Candidate) int { return cmp.Compare(b.Evidence, a.Evidence) })
	for _, candidate := range candidates[:min(count, len(candidates))] {
		tips = append(tips, tip{prompt: candidate.Policy.(task.Prompt)})
	}
	return tips
}

func (l *ledger) candidates() []eval.Candidate {
	type tally struct {
		eval.Candidate
		batches, lastGroup int
	}
	var order []*tally
	byID := map[string]*tally{}
	for i, g := range l.groups {
		for _, tip := range g.tips {
			if !tip.whole() {
				continue
			}
			id := tip.prompt.ID()
			t := byID[id]
			if t == nil {
				t = &tally{Candidate: eval.Candidate{Policy: tip.prompt, Step: g.step}}
				byID[id], order = t, append(order, t)
			} else if t.lastGroup == i {
				continue // a repeat within a step was scored once
			}
			t.batches, t.lastGroup, t.Rows = t.batches+1, i, t.Rows+g.rows
			t.Score += tip.score
			t.Evidence += tip.reward - l.luck(i)
		}
	}
	prior := stat.Mean(l.means, nil)
	candidates := make([]eval.Candidate, len(order))
	for i, t := range order {
		t.Score /= float64(t.batches)
		t.Evidence = (t.Evidence + priorBatches*prior) / (float64(t.batches) + priorBatches)
		candidates[i] = t.Candidate
	}
	return candidates
}
