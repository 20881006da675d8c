package auto

import (
	"cmp"
	"math"

	"tipster/eval"
	"tipster/method"
)

const (
	// tokenLoss is what a token of the prompt counts for against the loss of labels: 500 of them must
	// earn about half a point of accuracy.
	tokenLoss = 2e-5
	// agreementOfSearch is about the most that the search finds in labels drawn at random.
	agreementOfSearch = 3.5
)

// judge gives a member's loss on each of the rows that it has met, and brings its record up to date.
func (s *search) judge(m *member, rows []int) map[int]float64 {
	if rows = m.met(rows); len(rows) == 0 {
		return nil
	}
	byMarks := s.judgeByScores
	if s.byOdds {
		byMarks = s.judgeByOdds
	}
	each, r := byMarks(m, rows)
	losses, mean := make(map[int]float64, len(rows)), 0.0
	for x, row := range rows {
		losses[row], mean = each[x], mean+each[x]/float64(len(rows))
	}
	if len(rows) >= m.raced {
		m.loss, m.raced = mean, len(rows)
	}
	if len(rows) >= m.rows {
		m.record = r
	}
	return losses
}

func (s *search) judgeByScores(m *member, rows []int) (losses []float64, r record) {
	var replies, targets []string
	for x, weight := range s.rows.weightsOf(rows) {
		row := rows[x]
		k := m.marks[row]
		losses, replies, targets = append(losses, weight*k.loss), append(replies, k.label), append(targets, s.rows.examples[row].Target)
		r.plainLoss += weight * k.loss / float64(len(rows))
		r.score += weight * k.score / float64(len(rows))
	}
	r.rows, r.agreement = len(rows), eval.Agreement(replies, targets)
	return losses, r
}

// judgeByOdds gives the losses that a member should have once it is calibrated.
func (s *search) judgeByOdds(m *member, rows []int) ([]float64, record) {
	t := s.tableOf(m, rows)
	plain, unbiased := t.sharpen(), t.unbias()
	losses, lasting := t.losses(plain), s.lastingBias()
	for x, loss := range t.losses(unbiased) {
		losses[x] = lasting*losses[x] + (1-lasting)*loss + unbiased.cost() + tokenLoss*float64(s.burden(m))
	}
	return losses, s.recordAt(m, t, plain)
}

// lastingBias is about the share of what a bias costs that calibration fails to win back. It has time to set
// only a few labels right.
func (s *search) lastingBias() float64 {
	const least, labelsSetRight = 0.35, 4
	if s.Revision < method.KnowsSpellings {
		return least
	}
	return max(least, 1-labelsSetRight/float64(len(s.Task.Labels)))
}

func (s *search) recordOf(m *member, t table) record { return s.recordAt(m, t, t.sharpen()) }

func (s *search) recordAt(m *member, t table, plain fit) record {
	r := record{rows: len(t.logits), plainLoss: t.mean(plain) + tokenLoss*float64(s.burden(m))}
	replies, targets := make([]string, r.rows), make([]string, r.rows)
	for x, z := range t.logits {
		if targets[x] = s.Task.Labels[t.classes[x]]; z.top() < len(s.Task.Labels) {
			replies[x] = s.Task.Labels[z.top()]
		}
		if replies[x] == targets[x] {
			r.score += t.weights[x] / float64(r.rows)
		}
	}
	r.agreement = eval.Agreement(replies, targets)
	return r
}

// evidence orders the members for validation: a long record comes before any lucky start.
func (m *member) evidence() float64 {
	const rung = 100 // more than any loss
	if m.rows == 0 {
		return -rung
	}
	return rung*float64(m.rung) - m.plainLoss
}

func byEvidence(a, b *member) int { return cmp.Compare(a.evidence(), b.evidence()) }

// lag is the whole rows by which a member trails the best. A unit of loss is about a wrong reply, but the
// best was picked for its luck on the training rows, so each counts as a part of a validation row.
func (s *search) lag(m, best *member) float64 {
	const part = 0.5
	if !s.byOdds || s.Revision < method.WeighsTraining {
		return 0
	}
	return math.Floor(part * float64(min(m.rows, best.rows, s.ladder.height())) * max(0, m.plainLoss-best.plainLoss))
}

// trailsBase reports that the base prompt did at least as well on the training rows.
func (s *search) trailsBase(m *member) bool {
	rows, lead := s.base().met(front(s.ladder.height())), 0.0
	if !s.byOdds {
		rows = m.met(rows)
	}
	weights := s.rows.weightsOf(rows)
	for x, row := range rows {
		score := m.score // odds are not to be set beside replies row by row
		if !s.byOdds {
			score = m.marks[row].score
		}
		lead += weights[x] * (score - s.base().marks[row].score)
	}
	return m.rows > 0 && len(rows) > 0 && lead <= 0
}
