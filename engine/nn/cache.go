package nn

import (
	"tipster/engine/paging"
	"tipster/llama/ggml"
)

// The scheduler's pages are the kernels'.
const _ = uint(paging.PageTokens-ggml.PageTokens) + uint(ggml.PageTokens-paging.PageTokens)

// Cache holds the keys and values of the tuned form's generation, in pages.
type Cache struct {
	Pages  int
	buffer *ggml.Buffer
	layers []Tensor
}

func (b *Backend) cacheType() ggml.Type {
	if b.Format == ggml.FormatF32 && !b.Device.GPU { // CUDA's attention works in F16 whatever it is given
		return ggml.F32
	}
	if b.Format == ggml.FormatInt8 && ggml.FormatBF16.Supported() { // twice as fast, and its rounding is lost in int8's
		return ggml.BF16
	}
	return ggml.F16
}

// PageBytes is the memory that a page takes.
func (b *Backend) PageBytes(h Heads) int {
	return h.Layers * b.cacheType().RowBytes(2*paging.PageTokens*h.keyWidth())
}

// NewCache allocates a cache.
func (b *Backend) NewCache(h Heads, pages int) (*Cache, error) {
	c := &Cache{Pages: pages, buffer: b.Device.NewBuffer(h.Layers)}
	for range h.Layers {
		c.layers = append(c.layers, c.buffer.Tensor(b.cacheType(), 2*paging.PageTokens*h.Size, h.KeyValues, pages))
	}
	if err := c.buffer.Allocate("the attention cache"); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close frees the cache, which may be nil.
func (c *Cache) Close() {
	if c != nil {
		c.buffer.Close()
	}
}

// Attention stores a batch's keys and values in their spans' pages, and attends over those where they lie.
func (c *Cache) Attention(p *Pass, spans []paging.Span) Attention {
	const rowsOfATile = 8 // few enough to spread one prompt over many threads
	var cells, tiles, pages []int32
	row, longest := 0, 0
	var before []paging.Use
	for _, s := range spans {
		cells = s.Context.Cells(cells, s.Start, s.Start+s.Rows)
		start := int32(len(pages) / 2)
		fresh := start + int32(paging.CommonPrefix(before, s.Context.Uses))
		before = s.Context.Uses
		for _, use := range s.Context.Uses {
			pages = append(pages, use.Page, use.Tokens)
		}
		for first := 0; first < s.Rows; first += rowsOfATile {
			tiles = append(tiles, int32(row+first), int32(min(rowsOfATile, s.Rows-first)), int32(s.Start+first+1), start, int32(len(pages)/2), fresh)
		}
		row, longest = row+s.Rows, max(longest, s.Start+s.Rows)
	}
	t, places := p.Graph.Tuned(), p.Graph.Ints(cells, len(cells))
	plan := t.PlanAttention(tiles, pages, longest)
	return func(layer int, q, k, v Tensor) Tensor {
		return t.Attend(q, t.Store(c.layers[layer], k, v, places), plan)
	}
}
