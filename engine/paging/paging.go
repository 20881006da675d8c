// Package paging keeps the books of the attention cache: which pages hold which sequence's tokens.
// Sequences share the pages of a common prefix, down to the token. It touches no tensor.
package paging

// PageTokens is how many tokens a page holds.
const PageTokens = 16

// Pages is how many pages n tokens fill.
func Pages(n int) int { return (n + PageTokens - 1) / PageTokens }

// Use is the first Tokens cells of a page.
type Use struct{ Page, Tokens int32 }

// Context is the cache of one sequence. Any of its pages may be partly used.
type Context struct {
	Uses   []Use
	Tokens int
	// ownsLast says that the cells after the last use are this context's to fill.
	ownsLast bool
}

// Cells appends the cells, page*PageTokens + token, of positions from up to to.
func (c Context) Cells(cells []int32, from, to int) []int32 {
	position := 0
	for _, use := range c.Uses {
		for at := max(from, position); at < min(to, position+int(use.Tokens)); at++ {
			cells = append(cells, use.Page*PageTokens+int32(at-position))
		}
		position += int(use.Tokens)
	}
	return cells
}

// Span is consecutive rows of a batch: the tokens of Context from position Start on.
type Span struct {
	Context     Context
	Start, Rows int
}

// Pool hands out pages, the most recently freed first, so that memory never needed is never touched.
type Pool struct {
	size  int
	users []int32
	freed []int32
}

// NewPool has the given number of pages.
func NewPool(pages int) *Pool { return &Pool{size: pages} }

// Size is the number of pages.
func (p *Pool) Size() int { return p.size }

// Free is the number of pages that no context uses.
func (p *Pool) Free() int { return p.size - len(p.users) + len(p.freed) }

// Share returns a context of c's first n tokens.
func (p *Pool) Share(c Context, n int) Context {
	shared := Context{Tokens: n}
	for _, use := range c.Uses {
		if n == 0 {
			break
		}
		use.Tokens = min(use.Tokens, int32(n))
		n -= int(use.Tokens)
		p.users[use.Page]++
		shared.Uses = append(shared.Uses, use)
	}
	return shared
}

// Extend adds n tokens to c, and returns the pages that took: at most Pages(n), which must be free.
func (p *Pool) Extend(c *Context, n int) (taken int) {
	for c.Tokens += n; n > 0; {
		if !c.ownsLast || c.Uses[len(c.Uses)-1].Tokens == PageTokens {
			c.Uses, c.ownsLast = append(c.Uses, Use{Page: p.take()}), true
			taken++
		}
		last := &c.Uses[len(c.Uses)-1]
		added := min(n, PageTokens-int(last.Tokens))
		last.Tokens += int32(added)
		n -= added
	}
	return taken
}

func (p *Pool) take() int32 {
	if last := len(p.freed) - 1; last >= 0 {
		page := p.freed[last]
		p.freed, p.users[page] = p.freed[:last], 1
		return page
	}
	if len(p.users) == p.size {
		panic("paging: no page is free")
	}
	p.users = append(p.users, 1)
	return int32(len(p.users) - 1)
}

// Release ends a context.
func (p *Pool) Release(c Context) {
	for _, use := range c.Uses {
		if p.users[use.Page]--; p.users[use.Page] == 0 {
			p.freed = append(p.freed, use.Page)
		}
	}
}

// CommonPrefix is the number of tokens, or of pages, that a and b start with alike.
func CommonPrefix[T int32 | Use](a, b []T) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
