package nn

import (
	"io"

	"tipster/llama/ggml"
)

// impossible is the logit of what cannot be chosen. It is finite, so that 0 times it is 0.
const impossible = -1e30

// Head returns m as an output head. The stock form pads it with impossible tokens, to a number
// that divides into blocks and that suits tensor cores.
func (b *Backend) Head(m *Matrix) *Matrix {
	if m.Delicate = true; b.Tuned {
		return m
	}
	multiple := fanIn * fanIn * fanIn
	for m.Outs > multiple*ggml.MaxSort {
		multiple *= fanIn
	}
	padded := *m
	padded.Outs, padded.Data = roundUp(m.Outs, multiple), thenZeros{m.Data, int64(m.Outs * m.Type.RowBytes(m.Ins))}
	padded.padding = padded.Outs - m.Outs
	return &padded
}

func hidePadding(g *ggml.Graph, logits Tensor, padding int) Tensor {
	tokens, values := AppendRange(nil, logits.Dim(0)-padding, padding), g.Repeat(g.Floats([]float32{impossible}, 1), 1, padding, logits.Dim(1))
	return g.Reshape(g.Scatter(elementRows(g, logits), g.Ints(tokens, padding), values), logits.Shape()...)
}

// thenZeros reads as zeros from end on.
type thenZeros struct {
	data io.ReaderAt
	end  int64
}

func (z thenZeros) ReadAt(to []byte, offset int64) (int, error) {
	stored := int(min(max(z.end-offset, 0), int64(len(to))))
	if n, err := z.data.ReadAt(to[:stored], offset); n < stored {
		return n, err
	}
	clear(to[stored:])
	return len(to), nil
}
