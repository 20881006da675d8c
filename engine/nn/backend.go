// Package nn is the operations that a transformer is written in, each with its gradient.
//
// Every operation has two forms behind one interface: stock ggml, which any device runs, and tuned,
// for x86-64 CPUs. The stock form is the tuned one's test. Activations are F32 matrices of
// [width, rows], where a row is a token.
package nn

import (
	"tipster/llama/ggml"
)

// Tensor is ggml's.
type Tensor = ggml.Tensor

// Backend is a device and the way in which it computes.
type Backend struct {
	Device *ggml.Device
	Tuned  bool
	// Format is that of tuned products. Stock products keep the weights' own type
	// unless it is F32, which also makes a CPU's cache F32.
	Format ggml.Format
}

// kernels is the operations that have two forms.
type kernels interface {
	// product multiplies by a frozen matrix in the form loaded for a Use.
	product(w form, x Tensor) Tensor
	matMul(a, b Tensor) Tensor
	norm(x, weight Tensor, eps float64) Tensor
	swiglu(gate, up Tensor) Tensor
	swigluBack(dy, gate, up Tensor) (dGate Tensor)
	rotation(r Rotary, positions []int32) Rotation
	training(heads Heads, tiles []tile) trainingAttention
	topK(logits Tensor, k int) Tensor
	logSumExp(logits Tensor) Tensor
	policy(logits, reference, targets Tensor, scale float64) (terms Tensor, back func(weights Tensor) Tensor)
}
