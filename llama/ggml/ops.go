package ggml

/*
#include <ggml.h>
*/
import "C"

// This file is ggml's stock operations, which every device runs. In those of two operands,
// the second is repeated to the shape of the first.

// Add is a + b.
func (g *Graph) Add(a, b Tensor) Tensor { return g.add(C.ggml_add(g.pool.next(), a.c, b.c)) }

// AddTo adds x to sum, in place. sum is a Buffer's: a graph would never free its own.
func (g *Graph) AddTo(sum, x Tensor) { g.add(C.ggml_add_inplace(g.pool.next(), sum.c, x.c)) }

// Sub is a - b.
func (g *Graph) Sub(a, b Tensor) Tensor { return g.add(C.ggml_sub(g.pool.next(), a.c, b.c)) }

// Mul is a * b, element by element.
func (g *Graph) Mul(a, b Tensor) Tensor { return g.add(C.ggml_mul(g.pool.next(), a.c, b.c)) }

// Scale is x * factor.
func (g *Graph) Scale(x Tensor, factor float64) Tensor {
	return g.add(C.ggml_scale(g.pool.next(), x.c, C.float(factor)))
}

// Exp is e^x.
func (g *Graph) Exp(x Tensor) Tensor { return g.add(C.ggml_exp(g.pool.next(), x.c)) }

// Log is the natural logarithm.
func (g *Graph) Log(x Tensor) Tensor { return g.add(C.ggml_log(g.pool.next(), x.c)) }

// Step is 1 where x > 0, and 0 elsewhere.
func (g *Graph) Step(x Tensor) Tensor { return g.add(C.ggml_step(g.pool.next(), x.c)) }

// SumRows is the sum of each row.
func (g *Graph) SumRows(x Tensor) Tensor { return g.add(C.ggml_sum_rows(g.pool.next(), x.c)) }

// Count is a tensor whose every row is 0, 1, 2 and so on.
func (g *Graph) Count(shape ...int) Tensor {
	return g.Repeat(g.add(C.ggml_arange(g.pool.next(), 0, C.float(shape[0]), 1)), shape...)
}

// Repeat fills a shape with copies of x.
func (g *Graph) Repeat(x Tensor, shape ...int) Tensor {
	a, b, c, d := dimensions(shape)
	return g.add(C.ggml_repeat_4d(g.pool.next(), x.c, a, b, c, d))
}

// MatMul of a [k, n] and b [k, m] is [n, m], for each matrix of dimensions 2 and 3.
// Either may be the result of Transpose.
func (g *Graph) MatMul(a, b Tensor) Tensor {
	if a.transposed() {
		a = g.Copy(a)
	}
	if b.transposed() {
		b = g.Copy(b)
	}
	y := C.ggml_mul_mat(g.pool.next(), a.c, b.c)
	C.ggml_mul_mat_set_prec(y, C.GGML_PREC_F32)
	return g.add(y)
}

// RMSNorm divides each row by its root mean square.
func (g *Graph) RMSNorm(x Tensor, eps float64) Tensor {
	return g.add(C.ggml_rms_norm(g.pool.next(), x.c, C.float(eps)))
}

// RMSNormBack is the gradient of RMSNorm's input.
func (g *Graph) RMSNormBack(dy, x Tensor, eps float64) Tensor {
	return g.apartFrom(g.add(C.ggml_rms_norm_back(g.pool.next(), dy.c, x.c, C.float(eps))), dy, x)
}

// SwiGLU is silu(gate) * up.
func (g *Graph) SwiGLU(gate, up Tensor) Tensor {
	return g.add(C.ggml_swiglu_split(g.pool.next(), gate.c, up.c))
}

// SiLUBack is the gradient of silu's input.
func (g *Graph) SiLUBack(dy, x Tensor) Tensor {
	return g.add(C.ggml_silu_back(g.pool.next(), dy.c, x.c))
}

// Softmax is that of each row of x * scale + mask.
func (g *Graph) Softmax(x, mask Tensor, scale float64) Tensor {
	return g.add(C.ggml_soft_max_ext(g.pool.next(), x.c, mask.c, C.float(scale), 0))
}

// SoftmaxBack is the gradient of Softmax's input, given its result y.
func (g *Graph) SoftmaxBack(dy, y Tensor, scale float64) Tensor {
	return g.apartFrom(g.add(C.ggml_soft_max_ext_back(g.pool.next(), dy.c, y.c, C.float(scale), 0)), dy, y)
}

// apartFrom stops the allocator from computing y over its operands, which the CPU's backward
// kernels get wrong. Reading one element later does that without pinning them to the graph's end.
func (g *Graph) apartFrom(y Tensor, operands ...Tensor) Tensor {
	for _, x := range operands {
		g.Copy(g.Slice(x, 0, 1))
	}
	return y
}

// Rotary is the settings of rotary position embedding.
type Rotary struct {
	Base     float64
	Halves   bool   // element i pairs with i + size/2, not with its neighbour
	Divisors Tensor // of each pair's frequency; optional
}

// Rope turns each head of x [size, heads, rows] by its row's position.
func (g *Graph) Rope(x, positions Tensor, r Rotary) Tensor {
	return g.add(C.ggml_rope_ext(g.pool.next(), x.c, positions.c, r.Divisors.c, C.int(x.Dim(0)), r.mode(), 0, C.float(r.Base), 1, 0, 1, 0, 0))
}

// RopeBack undoes Rope, which also makes it Rope's gradient.
func (g *Graph) RopeBack(dy, positions Tensor, r Rotary) Tensor {
	return g.add(C.ggml_rope_ext_back(g.pool.next(), dy.c, positions.c, r.Divisors.c, C.int(dy.Dim(0)), r.mode(), 0, C.float(r.Base), 1, 0, 1, 0, 0))
}

func (r Rotary) mode() C.int {
	if r.Halves {
		return C.GGML_ROPE_TYPE_NEOX
	}
	return C.GGML_ROPE_TYPE_NORMAL
}

// FlashAttention of q [size, rows, heads, sequences] over k and v [size, keys, fewer heads, sequences]
// is [size, heads, rows, sequences]. The mask is [keys, MaskRows, 1, sequences].
func (g *Graph) FlashAttention(q, k, v, mask Tensor, scale float64) Tensor {
	y := C.ggml_flash_attn_ext(g.pool.next(), q.c, k.c, v.c, mask.c, C.float(scale), 0, 0)
	C.ggml_flash_attn_ext_set_prec(y, C.GGML_PREC_F32)
	return g.add(y)
}

// SortDescending is the indices of each row's elements, largest first. ggml's top_k would be
// launched once for each row under CUDA's newer libraries.
func (g *Graph) SortDescending(x Tensor) Tensor {
	return g.add(C.ggml_argsort(g.pool.next(), x.c, C.GGML_SORT_ORDER_DESC))
}

// BlockMax is the largest of every n elements of each row.
func (g *Graph) BlockMax(x Tensor, n int) Tensor {
	return g.add(C.ggml_pool_2d(g.pool.next(), x.c, C.GGML_OP_POOL_MAX, C.int(n), 1, C.int(n), 1, 0, 0))
}

// RunningSum is the sum of each row up to and with each element.
func (g *Graph) RunningSum(x Tensor) Tensor { return g.add(C.ggml_cumsum(g.pool.next(), x.c)) }

// Clamp brings x within bounds, in place.
func (g *Graph) Clamp(x Tensor, low, high float64) Tensor {
	return g.add(C.ggml_clamp(g.pool.next(), x.c, C.float(low), C.float(high)))
}

// AdamW updates weights and the moments m and v in place. settings holds the learning rate, beta 1,
// beta 2, epsilon, the weight decay, and the two moments' bias corrections as factors.
func (g *Graph) AdamW(weights, gradient, m, v, settings Tensor) {
	C.ggml_set_param(weights.c)
	g.add(C.ggml_opt_step_adamw(g.pool.next(), weights.c, gradient.c, m.c, v.c, settings.c))
}
