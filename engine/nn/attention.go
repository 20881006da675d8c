package nn

// Heads is the shape of a model's attention.
type Heads struct {
	Layers, Size, Queries, KeyValues int
}

func (h Heads) group() int { return h.Queries / h.KeyValues }

func (h Heads) keyWidth() int { return h.Size * h.KeyValues }

// Attention is causal attention for the rows of one batch. It knows which earlier tokens each row
// sees, and where their keys and values are kept.
type Attention func(layer int, q, k, v Tensor) Tensor

// tables is keys and values, a row for each token. The zero value has none.
type tables struct{ keys, values Tensor }

func (t tables) rows() int {
	if !t.keys.Exists() {
		return 0
	}
	return t.keys.Dim(1)
}

// tile is consecutive rows of a batch and the keys that they see, the last being their own.
// A key counts the rows of a prefix's tables, and then those of the batch's.
type tile struct {
	row, rows int
	keys      []int32
}

// appendTiles cuts a sequence's rows into tiles, which bounds padding and spreads the work.
func appendTiles(tiles []tile, row, rows int, keys []int32) []tile {
	const tileRows = 128
	for first := 0; first < rows; first += tileRows {
		n := min(tileRows, rows-first)
		tiles = append(tiles, tile{row + first, n, keys[:len(keys)-rows+first+n]})
	}
	return tiles
}

// trainingAttention is the attention of some tiles. Going back, it computes the weights again:
// keeping every layer's would take far more memory.
type trainingAttention interface {
	forward(q Tensor, prefix, own tables) Tensor
	// backward gives the tables' gradient with the prefix's rows first.
	backward(dy, q Tensor, prefix, own tables) (dq Tensor, d tables)
}
