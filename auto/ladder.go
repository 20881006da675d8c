package auto

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"tipster/method"
)

const (
	rungGrowth = 3
	// The top rung leaves the rest of the rows to be shown, and costs at most a share of the run. Replies
	// are noisier than odds, so they need more.
	measuredShare, topShareByOdds, topShare, topShareIfFaint = 0.55, 0.04, 0.06, 0.11
	// A prompt climbs on unless it is behind the leader by so many standard errors. The leader was
	// picked for its luck on these same rows, above all on the first.
	firstSlack, laterSlack = 1, 0.3
	runnersUp              = 3
)

// ladder is the race of a step's prompts against the leader, on more and more of the same rows.
type ladder struct {
	rungs  []int // rows
	leader *member
	top    []*member // those that have reached the last rung, the best first
}

// faint says that prompts differ by much less than rows do, as where replies are scored by overlap.
func (s *search) faint() bool {
	return s.Task.ScoresOverlap() && s.Revision >= method.RacesOverlapLonger
}

func (s *search) planRungs() []int {
	first := s.AutoRows
	if labels := len(s.Task.Labels); labels > 0 { // a label says little, and costs little
		first = max(2*first, min(4*labels, 8*first))
	}
	share := topShare
	if s.byOdds {
		share = topShareByOdds
	} else if s.faint() {
		share = topShareIfFaint
	}
	top := min(len(s.rows.examples), max(first, s.Allowance(share)()/s.Samples))
	if s.room.shots > 0 {
		top = max(1, min(top, int(measuredShare*float64(len(s.rows.examples)))))
	}
	var rungs []int
	for rows := max(first, min(top/rungGrowth/rungGrowth, 3*first)); s.Racing && 3*rows <= 2*top; rows *= rungGrowth {
		rungs = append(rungs, rows)
	}
	return append(rungs, top)
}

// heighten gives the race more rows, if a raised budget pays for them. It may then be long enough for spellings.
func (s *search) heighten() (err error) {
	if rungs := s.planRungs(); 2*rungs[len(rungs)-1] >= 3*s.ladder.height() {
		s.ladder.rungs, s.ladder.top, s.scales = rungs, nil, nil
		s.styles, err = s.findStyles()
	}
	return err
}

// middle is enough rows to tell a good prompt from a bad one.
func (l *ladder) middle() int { return l.rungs[min(1, len(l.rungs)-1)] }

func (l *ladder) height() int { return l.rungs[len(l.rungs)-1] }

// race takes the better prompts up the ladder from a rung, and gives the leader's fall in loss if one passes it.
func (s *search) race(ctx context.Context, field []*member, from int) (gain float64, _ error) {
	l, slack := &s.ladder, float64(firstSlack)
	for rung := from; rung < len(l.rungs); rung++ {
		rows, runners := front(l.rungs[rung]), field
		if l.leader != nil {
			runners = append([]*member{l.leader}, field...)
		}
		if err := s.measure(ctx, runners, rows); err != nil {
			return 0, err
		}
		for _, m := range runners {
			m.rung = max(m.rung, rung+1)
		}
		field = s.rank(field, rows, slack)
		if rung < len(l.rungs)-1 {
			field, slack = field[:(len(field)+2)/3], laterSlack
		}
		if len(field) == 0 {
			return 0, nil
		}
	}
	l.top = append(l.top, field...)
	slices.SortStableFunc(l.top, byLoss)
	if l.leader == nil {
		l.leader = l.top[0]
	}
	if byLoss(l.top[0], l.leader) < 0 {
		gain, l.leader = l.leader.loss-l.top[0].loss, l.top[0]
	}
	return gain, nil
}

func byLoss(a, b *member) int { return cmp.Or(cmp.Compare(a.loss, b.loss), a.tokens-b.tokens) }

// rank sorts a field, and drops those that the leader beats by more than the slack.
func (s *search) rank(field []*member, rows []int, slack float64) []*member {
	var lead map[int]float64
	if s.ladder.leader != nil {
		lead = s.judge(s.ladder.leader, rows)
	}
	field = slices.DeleteFunc(slices.Clone(field), func(m *member) bool {
		losses := s.judge(m, rows)
		var behind []float64
		for _, row := range rows {
			theirs, both := lead[row]
			if ours, met := losses[row]; both && met {
				behind = append(behind, ours-theirs)
			}
		}
		mean, margin := meanAndError(behind)
		return len(losses) == 0 || mean > slack*margin
	})
	slices.SortStableFunc(field, byLoss)
	return field
}

// meanAndError is 0 for what it has too few values to say.
func meanAndError(values []float64) (mean, standardError float64) {
	switch len(values) {
	case 0:
		return 0, 0
	case 1:
		return values[0], 0
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	return mean, deviation / math.Sqrt(float64(len(values)))
}

// parent is mostly the leader, and now and then one that came close to it. It shows something, if any does.
func (s *search) parent() *member {
	parent, top := s.ladder.leader, s.ladder.top
	if len(top) > 1 && s.Random.IntN(4) == 0 {
		parent = top[s.Random.IntN(min(runnersUp, len(top)))]
	}
	if len(parent.shots) > 0 {
		return parent
	}
	showing := slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return len(m.shots) == 0 })
	if len(showing) == 0 {
		return parent
	}
	return slices.MaxFunc(showing, byEvidence)
}
