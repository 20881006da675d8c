package paging

import "math/bits"

// Layout places a batch in a cache with no pages, where each sequence has a slot that holds all its tokens.
type Layout struct {
	// Seats says what each slot computes. Those with like numbers of rows are neighbours: see Class.
	Seats []Seat
	// Before copies tokens of earlier batches, all as if at once. After copies those that this batch computes.
	Before, After []Copy
}

// Seat is a slot's part of a batch: Rows rows from Row on, which are its tokens from position Start on.
type Seat struct{ Row, Rows, Start int }

// Copy takes the positions from Start up to End from one slot to another.
type Copy struct{ From, To, Start, End int }

// Class is the same for numbers of rows that are padded to one shape. It is 0 for a single row.
func Class(rows int) int { return bits.Len(uint(rows - 1)) }
