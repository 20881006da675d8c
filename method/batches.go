package method

import (
	"math/rand/v2"

	"tipster/task"
)

// Batches deals a pool of examples out in batches. The labels take turns, and each label's examples
// are all used before any is used again.
type Batches struct {
	pool   []task.Example
	piles  []pile
	turn   int
	random *rand.Rand
}

type pile struct {
	rows  []int // of the pool
	dealt int
}

// NewBatches deals from pool. With byLabel, batches hold each target equally often.
func NewBatches(pool []task.Example, byLabel bool, seed uint64) *Batches {
	b := &Batches{pool: pool, random: rand.New(rand.NewPCG(seed, 0))}
	index := map[string]int{}
	for row, example := range pool {
		label := ""
		if byLabel {
			label = example.Target
		}
		if _, seen := index[label]; !seen {
			index[label], b.piles = len(b.piles), append(b.piles, pile{})
		}
		p := &b.piles[index[label]]
		p.rows = append(p.rows, row)
	}
	return b
}

// Next gives size examples, or as many as the pool holds if that is fewer. A rare label's examples
// repeat to keep the balance.
func (b *Batches) Next(size int) []task.Example {
	batch := make([]task.Example, min(size, len(b.pool)))
	for i := range batch {
		p := &b.piles[b.turn]
		b.turn = (b.turn + 1) % len(b.piles)
		if p.dealt == 0 {
			b.random.Shuffle(len(p.rows), func(i, j int) { p.rows[i], p.rows[j] = p.rows[j], p.rows[i] })
		}
		batch[i] = b.pool[p.rows[p.dealt]]
		p.dealt = (p.dealt + 1) % len(p.rows)
	}
	return batch
}
