package scheduler

import (
	"cmp"
	"slices"
)

// Slots keeps the books of a runner that holds each state in a numbered slot, and can only copy or
// clear a slot whole. The zero value has every slot free.
type Slots struct {
	holds []Mark // by slot; the zero Mark if it is free
}

// Slots is how many slots a runner needs: one for each job and fork, and one to move them through.
func (l Limits) Slots() int { return l.Jobs + l.Forks + 1 }

// Wave is a part of a batch that can be computed at once, after its moves are made in order.
type Wave struct {
	Moves []Move
	// Pieces[i] goes on in slot i. libllama batches recurrent states only if their slots are neighbours.
	Pieces []Piece
}

// Move copies a slot into a free one, or clears it if To is Nowhere.
type Move struct{ From, To int }

// Nowhere is where a state goes that is needed no more.
const Nowhere = -1

// Piece is a run of a batch's tokens, from Row on, that continues one state.
type Piece struct {
	Step
	Row int
}

// Rows is the number of its tokens.
func (p Piece) Rows() int { return p.To.Tokens - p.From.Tokens }

// Plan divides a batch into waves. A piece waits for the wave that computes the state it starts from.
func (s *Slots) Plan(batch Batch) []Wave {
	pieces, users := cut(batch), map[Mark]int{}
	for _, mark := range batch.Keep {
		users[mark]++
	}
	for _, p := range pieces {
		users[p.From]++
	}
	var waves []Wave
	var wave Wave
	for slot, mark := range s.holds {
		if mark != (Mark{}) && users[mark] == 0 {
			s.clear(&wave, slot)
		}
	}
	for len(pieces) > 0 {
		var later []Piece
		for _, p := range pieces {
			if p.From == (Mark{}) || slices.Contains(s.holds, p.From) {
				wave.Pieces = append(wave.Pieces, p)
			} else {
				later = append(later, p)
			}
		}
		if len(later) == len(pieces) {
			panic("scheduler: a span starts from a state that was not kept")
		}
		for _, p := range wave.Pieces {
			users[p.From]--
			s.start(&wave, p, users[p.From] == 0)
		}
		s.gather(&wave)
		waves, wave, pieces = append(waves, wave), Wave{}, later
	}
	return waves
}

// cut ends a piece at every state that something else starts from.
func cut(batch Batch) []Piece {
	stops := map[int][]Mark{}
	for _, mark := range batch.Keep {
		stops[mark.Sequence] = append(stops[mark.Sequence], mark)
	}
	for _, step := range batch.Steps {
		stops[step.From.Sequence] = append(stops[step.From.Sequence], step.From)
	}
	var pieces []Piece
	row := 0
	for _, step := range batch.Steps {
		ends := slices.Concat(stops[step.To.Sequence], []Mark{step.To})
		slices.SortFunc(ends, func(a, b Mark) int { return cmp.Compare(a.Tokens, b.Tokens) })
		for _, end := range ends {
			if end.Tokens > step.From.Tokens && end.Tokens <= step.To.Tokens {
				p := Piece{Step{step.From, end}, row}
				pieces, row, step.From = append(pieces, p), row+p.Rows(), end
			}
		}
	}
	return pieces
}

// start gives a piece a slot. The last user of a state takes that state's own.
func (s *Slots) start(wave *Wave, p Piece, last bool) {
	slot := slices.Index(s.holds, p.From)
	if p.From == (Mark{}) {
		slot = s.free()
	} else if !last {
		slot = s.copy(wave, slot, s.free())
	}
	s.holds[slot] = p.To
}

// gather brings a wave's pieces into the lowest slots, moving only those that lie outside them.
func (s *Slots) gather(wave *Wave) {
	bySlot := make([]Piece, len(wave.Pieces))
	var outside []Piece
	for _, p := range wave.Pieces {
		if slot := slices.Index(s.holds, p.To); slot < len(bySlot) {
			bySlot[slot] = p
		} else {
			outside = append(outside, p)
		}
	}
	for _, p := range outside {
		slot := slices.Index(bySlot, Piece{})
		if s.holds[slot] != (Mark{}) {
			s.move(wave, slot, s.free())
		}
		s.move(wave, slices.Index(s.holds, p.To), slot)
		bySlot[slot] = p
	}
	wave.Pieces = bySlot
}

func (s *Slots) free() int {
	if !slices.Contains(s.holds, Mark{}) {
		s.holds = append(s.holds, Mark{})
	}
	return slices.Index(s.holds, Mark{})
}

func (s *Slots) copy(wave *Wave, from, to int) int {
	wave.Moves, s.holds[to] = append(wave.Moves, Move{from, to}), s.holds[from]
	return to
}

func (s *Slots) clear(wave *Wave, slot int) {
	wave.Moves, s.holds[slot] = append(wave.Moves, Move{slot, Nowhere}), Mark{}
}

func (s *Slots) move(wave *Wave, from, to int) {
	s.copy(wave, from, to)
	s.clear(wave, from)
}
