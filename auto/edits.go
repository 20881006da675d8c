package auto

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// edit is a change to the demonstrations of the latest, and what it is thought to gain.
type edit struct {
	*member
	change
	shift       []float64
	gain, doubt float64
}

type change struct {
	drops  []int // rows
	adds   []placed
	spells []respelling
}

type placed struct{ row, fromEnd int }

func (c change) applied(r recipe) recipe {
	shots := slices.DeleteFunc(slices.Clone(r.shots), func(row int) bool { return slices.Contains(c.drops, row) })
	for _, add := range c.adds {
		shots = slices.Insert(shots, max(0, len(shots)-add.fromEnd), add.row)
	}
	r.labels = slices.Clone(r.labels)
	for _, spell := range c.spells {
		r.labels[spell.class] = spell.to
	}
	return r.with(shots)
}

// nearShots at the end of a prompt are where an edit adds. They weigh most, and what is before them is computed once.
const nearShots = 8

// pull is what the latest needs: for each label, the chance that an edit adds it, and that one takes it away.
type pull struct {
	scarce, common []float64
	size           int   // the most demonstrations that an edit changes
	taken          []int // rows that it may not add
}

type editKind struct {
	name string
	make func(*search, pull) change
}

var editKinds = []editKind{
	{"append", func(s *search, p pull) change { return change{adds: s.toAdd(p, 0)} }},
	{"insert", func(s *search, p pull) change { return change{adds: s.toAdd(p, nearShots)} }},
	{"drop", func(s *search, p pull) change { return change{drops: s.shown(p.common, 1+s.Random.IntN(p.size))} }},
	{"swap", func(s *search, p pull) change {
		adds := s.toAdd(p, nearShots)
		return change{drops: s.shown(p.common, len(adds)), adds: adds}
	}},
	{"move", func(s *search, p pull) change {
		rows := s.shown(p.scarce, 1)
		return change{drops: rows, adds: []placed{{rows[0], s.Random.IntN(3)}}}
	}},
	{"name", func(s *search, p pull) change {
		row := nameRow(s.Spin(p.scarce))
		return change{adds: []placed{{row, s.Random.IntN(nearShots)}}}
	}},
}

// edits add labels that are given too seldom and take away those given too often, the more of them the
// larger the bias. They show no probe.
func (s *search) edits(probes []int) (edits []*edit, _ error) {
	parent, t := s.scales.latest(), s.estimates()
	excess, _ := t.excess(sharpOf(t))
	p := pull{size: 1 + int(floats.Norm(excess, 1)*float64(len(parent.shots))/4), taken: slices.Concat(parent.shots, probes)}
	const floor = 0.01 // as any demonstration may pull another way
	for class := range s.Task.Labels {
		p.scarce, p.common = append(p.scarce, floor+max(0, -excess[class])), append(p.common, floor+max(0, excess[class]))
	}
	kinds := editKinds
	if s.styles != nil {
		kinds = append(slices.Clip(kinds), respell, respell)
	}
	for try := 0; len(edits) < s.AutoPrompts && try < 4*s.AutoPrompts; try++ {
		kind := kinds[s.Random.IntN(len(kinds))]
		made, err := s.makeEdit(kind.name, kind.make(s, p))
		if err != nil {
			return nil, err
		}
		edits = append(edits, made...)
	}
	return edits, nil
}

// toAdd picks rows of one scarce label, each for a place within reach of the end.
func (s *search) toAdd(p pull, reach int) (adds []placed) {
	free := s.free(s.Spin(p.scarce), 0, p.taken)
	for range min(len(free), 1+s.Random.IntN(p.size)) {
		adds = append(adds, placed{s.pick(free, false), s.Random.IntN(reach + 1)})
	}
	return adds
}

// shown draws among the latest's demonstrations by the chance of their labels, the later the likelier.
func (s *search) shown(ofClass []float64, count int) (rows []int) {
	shots := s.scales.latest().shots
	chances := make([]float64, len(shots))
	for i, row := range shots {
		chances[i] = ofClass[s.rows.class(row)] * float64(i+1)
	}
	for range count {
		rows = append(rows, shots[s.Spin(chances)])
	}
	return rows
}

// makeEdit gives none if the prompt has been tried, or does not fit.
func (s *search) makeEdit(name string, c change) ([]*edit, error) {
	parent := s.scales.latest()
	children, err := s.adopt(parent, name, c.applied(parent.recipe))
	if len(children) == 0 {
		return nil, err
	}
	return []*edit{{member: children[0], change: c}}, nil
}

// join makes edits of several known ones, whose shifts should add up to what is wanted. They do so
// only roughly, so there are two tries: from all that are known, and from half of them.
func (s *search) join() (joint []*edit, _ error) {
	const mostKnown = 96
	c, t := s.scales, s.estimates()
	c.known = c.known[max(0, len(c.known)-mostKnown):]
	f, latest := sharpOf(t), c.latest()
	for try := range 2 {
		made, err := s.makeEdit("several", bestSum(t, f, slices.DeleteFunc(slices.Clone(c.known), func(e *edit) bool {
			return e.shift == nil || !e.appliesTo(latest) || try > 0 && s.Random.IntN(2) == 0
		})))
		if err != nil {
			return nil, err
		}
		joint = append(joint, made...)
	}
	return joint, nil
}

func (c change) appliesTo(m *member) bool {
	return !slices.ContainsFunc(c.spells, func(spell respelling) bool { return m.labels[spell.class] != spell.from }) &&
		!slices.ContainsFunc(c.drops, func(row int) bool { return !m.shows(row) }) &&
		!slices.ContainsFunc(c.adds, func(add placed) bool { return m.shows(add.row) && !slices.Contains(c.drops, add.row) })
}

// overlaps reports that two changes drop one row, or respell one label.
func (c change) overlaps(other change) bool {
	return slices.ContainsFunc(c.drops, func(row int) bool { return slices.Contains(other.drops, row) }) ||
		slices.ContainsFunc(c.spells, func(ours respelling) bool {
			return slices.ContainsFunc(other.spells, func(theirs respelling) bool { return ours.class == theirs.class })
		})
}

// bestSum adds edits one by one, for as long as that lowers the loss.
func bestSum(t table, f fit, edits []*edit) (sum change) {
	const mostJoined = 5
	f.shift = make([]float64, len(t.logits[0]))
	for range mostJoined {
		var best *edit
		least := t.mean(f) - 2*leastGain
		for _, e := range edits {
			if loss := t.mean(fit{f.sharpness, logits(f.shift).plus(e.shift)}); loss < least {
				best, least = e, loss
			}
		}
		if best == nil {
			break
		}
		floats.Add(f.shift, best.shift)
		sum = change{slices.Concat(sum.drops, best.drops), slices.Concat(sum.adds, best.adds), slices.Concat(sum.spells, best.spells)}
		edits = slices.DeleteFunc(edits, func(e *edit) bool { return e == best || e.overlaps(best.change) })
	}
	return sum
}
