package nn

import (
	"io"
	"os"
	"slices"

	"tipster/llama/ggml"
)

// Pass is one graph. While Recording, its operations also note how to pass a gradient back, and
// Backward plays those notes in reverse. ggml's own backward pass has no rule for custom operations.
type Pass struct {
	Graph     *ggml.Graph
	Recording bool
	// Quick has a Training pass multiply as Generating does. It is not for the first token of a text.
	Quick     bool
	Observe   func(w *Matrix, x Tensor) // optional; sees the input of each frozen product
	backend   *Backend
	use       Use
	kernels   kernels
	tape      []func()
	tracked   map[Tensor]bool // depends on something that is being trained
	gradients map[Tensor]Tensor
}

// NewPass starts a graph of at most the given number of tensors. The caller closes its Graph.
func (b *Backend) NewPass(use Use, tensors int) *Pass {
	g := b.Device.NewGraph(tensors)
	p := &Pass{Graph: g, backend: b, use: use, kernels: stock{g}, tracked: map[Tensor]bool{}, gradients: map[Tensor]Tensor{}}
	if b.Tuned {
		ours := g.Tuned()
		ours.Overwrite = use != Training // which reads the operands again, going back
		p.kernels = &tuned{Tuned: ours, g: g}
	}
	return p
}

// record notes the gradient rule of y, if any of its inputs is tracked.
func (p *Pass) record(y Tensor, back func(dy Tensor), inputs ...Tensor) Tensor {
	if slices.ContainsFunc(inputs, func(x Tensor) bool { return p.tracked[x] }) {
		p.tracked[y] = true
		p.tape = append(p.tape, func() {
			if dy, ok := p.gradients[y]; ok {
				back(dy)
			}
		})
	}
	return y
}

func (p *Pass) addGradient(x, dx Tensor) {
	if sum, ok := p.gradients[x]; ok {
		dx = p.Graph.Add(sum, dx)
	}
	p.gradients[x] = dx
}

// Mark is the present place on the tape.
func (p *Pass) Mark() int { return len(p.tape) }

// SetGradient gives the gradient of a recorded result.
func (p *Pass) SetGradient(y, dy Tensor) { p.gradients[y] = dy }

// Backward passes gradients back through what was recorded since mark, adding to each LoRA's.
func (p *Pass) Backward(mark int) {
	for _, back := range slices.Backward(p.tape[mark:]) {
		back()
	}
	p.tape = p.tape[:mark]
}

// forward is the use of the products that are not gradients.
func (p *Pass) forward() Use {
	if p.Quick {
		return Generating
	}
	return p.use
}

func (p *Pass) product(w *Matrix, use Use, x Tensor) Tensor {
	if p.Observe != nil {
		p.Observe(w, x)
	}
	if use == Stored {
		file, offset, _ := w.Data.(*io.SectionReader).Outer()
		return p.Graph.Tuned().StoredProduct(file.(*os.File), offset, w.Type, w.Outs, x)
	}
	return p.kernels.product(w.forms[p.backend.layout(w, use)], x)
}
