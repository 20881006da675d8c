package method

import (
	"math/rand/v2"

	"tipster/task"
)

// Batches deals a pool of examples out in batches. The labels take turns, and each label's examples
// are all used before any is used again.
type Batches struct {
	piles  []pile
	turn   int
	size   int
	random *rand.Rand
}

type pile struct {
	examples []task.Example
	dealt    int
}

// NewBatches deals from pool. With byLabel, batches hold each target equally often.
func NewBatches(pool []task.Example, byLabel bool, seed uint64) *Batches {
	b := &Batches{size: len(pool), random: rand.New(rand.NewPCG(seed, 0))}
	index := map[string]int{}
	for _, example := range pool {
		label := ""
		if byLabel {
			label = example.Target
		}
		if _, seen := index[label]; !seen {
			index[label], b.piles = len(b.piles), append(b.piles, pile{})
		}
		p := &b.piles[index[label]]
		p.examples = append(p.examples, example)
	}
	return b
}

// Next gives size examples, or as many as the pool holds if that is fewer. A rare label's examples
// repeat to keep the balance.
func (b *Batches) Next(size int) []task.Example {
	batch := make([]task.Example, min(size, b.size))
	for i := range batch {
		p := &b.piles[b.turn]
		b.turn = (b.turn + 1) % len(b.piles)
		if p.dealt == 0 {
			b.random.Shuffle(len(p.examples), func(i, j int) { p.examples[i], p.examples[j] = p.examples[j], p.examples[i] })
		}
		batch[i] = p.examples[p.dealt]
		p.dealt = (p.dealt + 1) % len(p.examples)
	}
	return batch
}
