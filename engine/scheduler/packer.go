package scheduler

import (
	"math/bits"

	"tipster/engine/paging"
)

// Packer keeps the books of a runner whose attention reads neighbouring slots where they lie, and that
// can copy any part of a slot. Slot 0 holds the latest prompt, for those yet to start, and a batch's
// spans fill the slots after it, with no gap.
//
// It needs a slot for each job and one more, and no fewer Rows than Jobs, so that every running
// sequence is in every batch. The zero value has every slot free.
type Packer struct {
	held   map[int]*holding // by sequence, after the last batch
	latest Mark             // in slot 0
}

// holding says where a sequence's tokens from start on are. Those before are its parent's.
type holding struct {
	slot, start int
	parent      *holding
	fresh       bool // they are computed by this batch
}

// Plan lays out the next batch.
func (p *Packer) Plan(b Batch) paging.Layout {
	slots, layout := p.seat(b)
	holdings, now := make([]holding, len(b.Steps)), make(map[int]*holding, len(b.Steps)+1)
	fetch := func(mark Mark, slot int) *holding {
		source, fresh := now[mark.Sequence]
		if !fresh {
			source = p.held[mark.Sequence]
		}
		for h, end := source, mark.Tokens; end > 0; h, end = h.parent, min(end, h.start) {
			part := paging.Copy{From: h.slot, To: slot, Start: h.start, End: end}
			switch {
			case h.slot == slot || h.start >= end:
			case h.fresh:
				layout.After = append(layout.After, part)
			default:
				layout.Before = append(layout.Before, part)
			}
		}
		return source
	}
	for i, step := range b.Steps {
		holdings[i] = holding{slot: slots[i], start: step.From.Tokens, parent: fetch(step.From, slots[i]), fresh: true}
		now[step.To.Sequence] = &holdings[i]
	}
	for _, mark := range b.Keep {
		if mark != p.latest {
			fetch(mark, 0)
		}
		if p.latest = mark; now[mark.Sequence] == nil {
			now[mark.Sequence] = &holding{}
		}
	}
	for i := range holdings {
		holdings[i] = holding{slot: slots[i]}
	}
	p.held = now
	return layout
}

// seat gives each span a slot among those of its class: that of the state it starts from, if it can.
func (p *Packer) seat(b Batch) ([]int, paging.Layout) {
	var first [bits.UintSize + 1]int // by class
	first[0] = 1
	for _, span := range b.Spans {
		first[paging.Class(span.Rows)+1]++
	}
	for class := range bits.UintSize {
		first[class+1] += first[class]
	}
	slots, seats := make([]int, len(b.Spans)), make([]paging.Seat, 1+len(b.Spans))
	var moving []paging.Seat
	row := 0
	for i, span := range b.Spans {
		seat, class := paging.Seat{Row: row, Rows: span.Rows, Start: span.Start}, paging.Class(span.Rows)
		if h := p.held[b.Steps[i].From.Sequence]; h != nil && h.slot >= first[class] && h.slot < first[class+1] && seats[h.slot].Rows == 0 {
			slots[i], seats[h.slot] = h.slot, seat
		} else {
			moving = append(moving, seat)
		}
		row += span.Rows
	}
	for i := range slots {
		if slots[i] == 0 {
			next := &first[paging.Class(moving[0].Rows)]
			for seats[*next].Rows > 0 {
				*next++
			}
			slots[i], seats[*next], moving = *next, moving[0], moving[1:]
		}
	}
	return slots, paging.Layout{Seats: seats}
}
