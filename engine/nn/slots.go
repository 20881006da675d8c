package nn

import (
	"math"

	"tipster/engine/paging"
	"tipster/llama/ggml"
)

// CopiedCells bounds, but for a slot's worth, the tokens that one operation copies between slots.
const CopiedCells = 1 << 13

// Slots is the stock form's cache. Flash attention has no page table, so each sequence has a slot with
// all its tokens. A layer is a table with a row for each cell, slot*length + position: its keys, then its values.
type Slots struct {
	heads  Heads // widened
	size   int   // of a head before widening
	length int
	buffer *ggml.Buffer
	layers []Tensor
}

// widened has heads that flash attention has a kernel for. Zeros fill them up.
func (h Heads) widened() Heads {
	h.Size = ggml.FlashHeadSize(h.Size)
	return h
}

// CellBytes is the memory that a token takes in a slot.
func (b *Backend) CellBytes(h Heads) int {
	return h.Layers * b.cacheType().RowBytes(2*h.widened().keyWidth())
}

// NewSlots allocates a cache. The length is a multiple of ggml.KeyMultiple.
func (b *Backend) NewSlots(h Heads, slots, length int) (*Slots, error) {
	c := &Slots{heads: h.widened(), size: h.Size, length: length, buffer: b.Device.NewBuffer(h.Layers)}
	for range h.Layers {
		c.layers = append(c.layers, c.buffer.Tensor(b.cacheType(), 2*c.heads.keyWidth(), slots*length))
	}
	if err := c.buffer.Allocate("the attention cache"); err != nil {
		c.Close()
		return nil, err
	}
	for _, layer := range c.layers {
		layer.Zero() // CUDA multiplies masked values by 0, which does not remove a NaN
	}
	return c, nil
}

// Close frees the cache.
func (c *Slots) Close() { c.buffer.Close() }

// Tensors bounds those that Attention adds to a graph.
func (c *Slots) Tensors(l paging.Layout) int {
	cells, rows := 0, 1
	for _, copies := range [][]paging.Copy{l.Before, l.After} {
		for _, part := range copies {
			cells += part.End - part.Start
		}
	}
	for _, seat := range l.Seats {
		rows = max(rows, seat.Rows)
	}
	return (len(c.layers) + 1) * (20*(paging.Class(rows)+2) + 2*(cells/CopiedCells+2))
}

// Attention makes the layout's copies, stores the batch's keys and values, and attends over the slots where they lie.
func (c *Slots) Attention(p *Pass, l paging.Layout) Attention {
	g, h, rows := p.Graph, c.heads, 0
	for _, seat := range l.Seats {
		rows += seat.Rows
	}
	cells, results := make([]int32, rows), make([]int32, rows*h.Queries)
	var runs []run
	for first, end, heads := 1, 1, 0; first < len(l.Seats); first = end {
		for end < len(l.Seats) && paging.Class(l.Seats[end].Rows) == paging.Class(l.Seats[first].Rows) {
			end++
		}
		r := c.newRun(g, first, l.Seats[first:end])
		r.locate(h, results, heads)
		runs, heads = append(runs, r), heads+len(r.seats)*r.rows*h.Queries
	}
	for slot, seat := range l.Seats {
		AppendRange(cells[:seat.Row], slot*c.length+seat.Start, seat.Rows)
	}
	before, after := c.copier(g, l.Before), c.copier(g, l.After)
	at, order := g.Ints(cells, rows), g.Ints(results, len(results))

	return func(layer int, q, k, v Tensor) Tensor {
		table := c.layers[layer]
		before(table)
		g.Scatter(g.Columns(table, 0, h.keyWidth()), at, c.widen(g, k))
		g.Scatter(g.Columns(table, h.keyWidth(), h.keyWidth()), at, c.widen(g, v))
		after(table)
		q = c.widen(g, q)
		var all Tensor
		for _, r := range runs {
			y := c.attend(g, r, table, q)
			all = g.Stack(all, g.Reshape(y, h.Size, y.Len()/h.Size))
		}
		return g.Reshape(g.Gather(g.Columns(all, 0, c.size), order), c.size*h.Queries, rows)
	}
}

func (c *Slots) widen(g *ggml.Graph, x Tensor) Tensor {
	if c.size == c.heads.Size {
		return x
	}
	heads := x.Dim(0) / c.size
	return g.Reshape(g.Pad(g.Reshape(x, c.size, heads, x.Dim(1)), c.heads.Size), c.heads.Size*heads, x.Dim(1))
}

// copier makes any number of copies in a few operations. A token keeps its position, so cutting the
// work between positions never overwrites a cell that is still to be read.
func (c *Slots) copier(g *ggml.Graph, copies []paging.Copy) func(table Tensor) {
	end := 0
	for _, part := range copies {
		end = max(end, part.End)
	}
	var chunks [][2]Tensor
	var from, to []int32
	for position := range end {
		for _, part := range copies {
			if part.Start <= position && position < part.End {
				from, to = append(from, int32(part.From*c.length+position)), append(to, int32(part.To*c.length+position))
			}
		}
		if len(from) >= CopiedCells || position == end-1 {
			chunks, from, to = append(chunks, [2]Tensor{g.Ints(from, len(from)), g.Ints(to, len(to))}), nil, nil
		}
	}
	return func(table Tensor) {
		for _, chunk := range chunks {
			g.Scatter(table, chunk[1], g.Gather(table, chunk[0]))
		}
	}
}

// run is neighbouring slots that one operation attends over. A seat with fewer rows repeats its last.
type run struct {
	slot          int
	seats         []paging.Seat
	rows, keys    int
	queries, mask Tensor
}

// folded runs give a key/value head's query heads as rows, which then share one reading of its keys.
func (r run) folded() bool { return r.rows == 1 }

func (c *Slots) newRun(g *ggml.Graph, slot int, seats []paging.Seat) run {
	r := run{slot: slot, seats: seats}
	for _, seat := range seats {
		r.rows, r.keys = max(r.rows, seat.Rows), max(r.keys, roundUp(seat.Start+seat.Rows, ggml.KeyMultiple))
	}
	maskRows := ggml.MaskRows(r.rows)
	if r.folded() {
		maskRows = ggml.MaskRows(c.heads.group())
	}
	queries, lastKeys := make([]int32, 0, len(seats)*r.rows), make([]float32, 0, len(seats)*maskRows)
	for _, seat := range seats {
		for i := range r.rows {
			queries = append(queries, int32(seat.Row+min(i, seat.Rows-1)))
		}
		for i := range maskRows {
			lastKeys = append(lastKeys, float32(seat.Start+min(i, seat.Rows-1)))
		}
	}
	hidden := g.Step(g.Sub(g.Count(r.keys, maskRows, 1, len(seats)), g.Floats(lastKeys, 1, maskRows, 1, len(seats))))
	r.queries, r.mask = g.Ints(queries, len(queries)), g.Cast(g.Scale(hidden, impossible), ggml.F16) // which has it as -Inf
	return r
}

// locate notes where each head of each row is among the results, given where the run's begin.
func (r run) locate(h Heads, results []int32, first int) {
	places := AppendRange(nil, 0, h.Queries)
	if r.folded() {
		for head := range places {
			places[head] = int32(head%h.group()*h.KeyValues + head/h.group())
		}
	}
	for i, seat := range r.seats {
		for row := range seat.Rows {
			for head, place := range places {
				results[(seat.Row+row)*h.Queries+head] = int32(first+(i*r.rows+row)*h.Queries) + place
			}
		}
	}
}

func (c *Slots) attend(g *ggml.Graph, r run, table, q Tensor) Tensor {
	h, slots := c.heads, len(r.seats)
	if q = g.Gather(q, r.queries); r.folded() {
		q = g.Reshape(q, h.Size, h.group(), h.KeyValues, slots)
	} else {
		q = g.SwapMiddle(g.Reshape(q, h.Size, h.Queries, r.rows, slots))
	}
	cell := table.Dim(0)
	view := func(column int) Tensor {
		return g.View(table, r.slot*c.length*cell+column, [4]int{h.Size, r.keys, h.KeyValues, slots}, [3]int{cell, h.Size, c.length * cell})
	}
	return g.FlashAttention(q, view(0), view(h.keyWidth()), r.mask, 1/math.Sqrt(float64(c.size)))
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }
