package scheduler

import (
	"slices"

	"tipster/engine/paging"
)

const (
	// A prefix is kept if jobs share leastKept tokens of it, of which a page or more is not kept already.
	leastKept = 96
	mostKept  = 48 // prefixes
)

// Memory is the books of a paged cache. It keeps the long prefixes that jobs shared, so that a later
// Run on the same cache and weights does not compute them again.
type Memory struct {
	pool     *paging.Pool
	room     int      // pages that kept prefixes may hold
	prefixes []prefix // the most recently used last
}

type prefix struct {
	tokens  []int32
	context paging.Context
}

// NewMemory has every page free. Prefixes may hold room of them, or more if that is a single prefix.
func NewMemory(pages, room int) *Memory { return &Memory{pool: paging.NewPool(pages), room: room} }

func (m *Memory) forget() { *m = *NewMemory(m.pool.Size(), m.room) }

// longest finds the kept prefix that has the most tokens in common with a prompt.
func (m *Memory) longest(prompt []int32) (at, common int) {
	for i, p := range m.prefixes {
		if n := paging.CommonPrefix(p.tokens, prompt); n > common {
			at, common = i, n
		}
	}
	return at, common
}

// recall gives a kept prefix, which is then the last to be dropped.
func (m *Memory) recall(at int) paging.Context {
	p := m.prefixes[at]
	m.prefixes = append(slices.Delete(m.prefixes, at, at+1), p)
	return p.context
}

// keep notes that two jobs shared these first tokens of a context.
func (m *Memory) keep(tokens []int32, context paging.Context) {
	if _, common := m.longest(tokens); len(tokens) < max(leastKept, common+paging.PageTokens) {
		return
	}
	m.prefixes = append(m.prefixes, prefix{slices.Clone(tokens), m.pool.Share(context, len(tokens))})
	for len(m.prefixes) > mostKept || len(m.prefixes) > 1 && m.held() > m.room {
		m.dropOldest()
	}
}

func (m *Memory) dropOldest() {
	m.pool.Release(m.prefixes[0].context)
	m.prefixes = m.prefixes[1:]
}

func (m *Memory) held() int {
	pages := map[int32]bool{}
	for _, p := range m.prefixes {
		for _, use := range p.context.Uses {
			pages[use.Page] = true
		}
	}
	return len(pages)
}
