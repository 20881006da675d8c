package auto

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"tipster/eval"
)

// One demonstration more or less moves the logits of every row by nearly the same amount. So a few
// rows show that shift, and the parent's logits then say what it would do on all the others.

// Calibration begins after a share of training. In the last part, a new leader would have no time for it.
const calibrateFrom, onlyCalibrateFrom = 0.4, 0.88

// biasWorthAStep is the loss to bias for which calibration may fail once more before the search goes on.
const biasWorthAStep = 0.04

// leastGain is not worth the rows that it would take to confirm.
const leastGain = 0.005

// leastSharpness keeps the loss near the share of wrong replies.
const leastSharpness = 1.5

// An edit is measured on so many rows in turn. What it does there beyond its shift is given more trust as they grow.
var trialsOfAnEdit = []struct {
	rows, kept int
	trust      float64
}{{6, 2, 0.15}, {24, 1, 0.5}, {72, 1, 0.8}}

// scales is the leader on its way to having no bias.
type scales struct {
	from     *member
	chain    []link         // the edits accepted
	logits   map[int]logits // of the latest, by row: measured, or else an earlier one's with the shifts since
	known    []*edit        // all that have been measured alone
	failures int            // steps in a row that accepted nothing
	next     int            // row
}

type link struct {
	*member
	gain float64 // over the one before
}

func (c *scales) latest() *member { return c.chain[len(c.chain)-1].member }

// calibrate is one step: it tries small edits, and accepts the best if it gains.
func (s *search) calibrate(ctx context.Context) (tried []*member, _ error) {
	if err := s.takeLeader(ctx); err != nil {
		return nil, err
	}
	defer s.describeChain()
	rows := s.nextRows()
	edits, err := s.edits(rows[:min(len(rows), trialsOfAnEdit[1].rows, len(s.rows.examples)/3)])
	if err != nil {
		return nil, err
	}
	for _, e := range edits {
		tried = append(tried, e.member)
	}
	s.scales.failures++
	for stage, trial := range trialsOfAnEdit {
		if len(edits) == 0 || stage > 0 && edits[0].gain > 2*edits[0].doubt/float64(stage) {
			break
		}
		if edits, err = s.sift(ctx, edits, rows[:min(len(rows), trial.rows)], trial.trust, stage == 0); err != nil {
			return nil, err
		}
		edits = edits[:min(len(edits), trial.kept)]
	}
	if len(edits) > 0 {
		s.scales.accept(edits[0])
	}
	return tried, nil
}

// sift weighs edits, and gives those that gain, the best first. New ones are also tried together.
func (s *search) sift(ctx context.Context, edits []*edit, rows []int, trust float64, areNew bool) ([]*edit, error) {
	if err := s.weigh(ctx, edits, rows, trust); err != nil {
		return nil, err
	}
	if areNew {
		s.scales.known = append(s.scales.known, edits...)
		joint, err := s.join()
		if err == nil {
			err = s.weigh(ctx, joint, rows, trust)
		}
		if err != nil {
			return nil, err
		}
		edits = append(edits, joint...)
	}
	edits = slices.DeleteFunc(edits, func(e *edit) bool { return e.gain <= leastGain })
	slices.SortStableFunc(edits, func(a, b *edit) int { return cmp.Compare(b.gain, a.gain) })
	return edits, nil
}

// wantsCalibration holds for a new leader, and for as long as edits may still gain.
func (s *search) wantsCalibration(progress float64) bool {
	c := s.scales
	switch {
	case !s.byOdds || progress < calibrateFrom:
		return false
	case c == nil || c.from != s.ladder.leader || progress >= onlyCalibrateFrom:
		return true
	}
	t := s.estimates()
	return float64(c.failures) < 1+(t.mean(t.sharpen())-t.mean(t.unbias()))/biasWorthAStep
}

// handBack lets the calibrated prompt challenge the leader, so that the search goes on from it.
func (s *search) handBack(ctx context.Context) error {
	c := s.scales
	if c == nil || c.from != s.ladder.leader {
		return nil
	}
	c.failures-- // it has another try after this step
	if c.latest().raced > 0 {
		return nil
	}
	_, err := s.race(ctx, []*member{c.latest()}, 0)
	c.from = s.ladder.leader
	c.take(c.latest())
	s.describeChain()
	return err
}

// takeLeader starts from the ladder's leader, unless it has already.
func (s *search) takeLeader(ctx context.Context) error {
	leader := s.ladder.leader
	if s.scales != nil && s.scales.from == leader {
		return nil
	}
	// These replies tell the budget what validation and test will cost.
	if _, err := s.Evaluator.Score(ctx, []eval.Trial{s.trial(leader, front(s.ladder.rungs[0]))}); err != nil {
		return err
	}
	s.scales = &scales{from: leader, chain: []link{{member: leader}}, logits: map[int]logits{}, next: s.ladder.height()}
	s.scales.take(leader)
	return nil
}

// nextRows goes round the rows, so that each estimate is in time replaced by a measurement.
func (s *search) nextRows() (rows []int) {
	c, all := s.scales, len(s.rows.examples)
	for i := range all {
		if row := (c.next + i) % all; !c.latest().shows(row) && len(rows) < trialsOfAnEdit[len(trialsOfAnEdit)-1].rows {
			rows = append(rows, row)
		}
	}
	c.next += trialsOfAnEdit[1].rows
	return rows
}

func (s *search) estimates() table {
	return s.tabulate(slices.Sorted(maps.Keys(s.scales.logits)), func(row int) logits { return s.scales.logits[row] })
}

func sharpOf(t table) fit { return fit{sharpness: max(leastSharpness, t.unbias().sharpness)} }

// refresh puts the latest's marks in place of estimates, and moves the other estimates by their mean error.
func (s *search) refresh(rows []int) {
	c := s.scales
	latest := c.latest()
	drift, stale := make([]float64, len(s.Task.Labels)+1), 0.0
	for _, row := range latest.met(rows) {
		if was, known := c.logits[row]; known && !slices.Equal(was, latest.marks[row].logits) {
			floats.Add(drift, latest.marks[row].logits)
			floats.Sub(drift, was)
			stale++
		}
	}
	const doubt = 8 // rows
	floats.Scale(1/(stale+doubt), drift)
	c.shift(drift, latest)
}

// shift moves every estimate, and then takes a member's marks where it has any.
func (c *scales) shift(by []float64, m *member) {
	for row, z := range c.logits {
		c.logits[row] = z.plus(by)
	}
	c.take(m)
}

// take puts a member's marks in place of estimates.
func (c *scales) take(m *member) {
	for row, k := range m.marks {
		c.logits[row] = k.logits
	}
}

func (c *scales) accept(e *edit) {
	c.chain, c.failures = append(c.chain, link{e.member, e.gain}), 0
	c.shift(e.shift, e.member)
}

// weigh estimates each edit's gain: what its shift would gain on all rows, and in part what it gained
// beyond that on these.
func (s *search) weigh(ctx context.Context, edits []*edit, rows []int, trust float64) error {
	parent := s.scales.latest()
	field := []*member{parent}
	for _, e := range edits {
		field = append(field, e.member)
	}
	if err := s.measure(ctx, field, rows); err != nil {
		return err
	}
	s.refresh(rows)
	all := s.estimates()
	f := sharpOf(all)
	before := all.mean(f)
	for _, e := range edits {
		rows := e.met(rows)
		if len(rows) == 0 {
			e.gain = 0
			continue
		}
		e.shift = make([]float64, len(s.Task.Labels)+1)
		for _, row := range rows {
			floats.AddScaled(e.shift, 1/float64(len(rows)), e.marks[row].logits)
			floats.AddScaled(e.shift, -1/float64(len(rows)), parent.marks[row].logits)
		}
		shifted, measured := fit{f.sharpness, e.shift}, s.tableOf(e.member, rows)
		beyond := s.tableOf(parent, rows).losses(shifted)
		floats.Sub(beyond, measured.losses(f))
		extra, doubt := meanAndError(beyond)
		e.gain = before - all.mean(shifted) + trust*extra - tokenLoss*float64(s.burden(e.member)-s.burden(parent))
		e.doubt = doubt
		e.record = s.recordOf(e.member, measured)
	}
	return nil
}

// describeChain judges the latest by the estimates, and each one before it as worse by what its successor gained.
func (s *search) describeChain() {
	c := s.scales
	latest := c.latest()
	latest.record, latest.rung = s.recordOf(latest, s.estimates()), len(s.ladder.rungs)
	for i := len(c.chain) - 1; i > 0; i-- {
		before := c.chain[i-1]
		before.rows, before.plainLoss = latest.rows, c.chain[i].plainLoss+c.chain[i].gain
	}
}
