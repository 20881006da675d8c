package ggml

/*
#include <ggml.h>
*/
import "C"

import "cmp"

// This file is ggml's stock operations that view or move elements.

// Reshape views a contiguous tensor in another shape.
func (g *Graph) Reshape(x Tensor, shape ...int) Tensor {
	a, b, c, d := dimensions(shape)
	return Tensor{C.ggml_reshape_4d(g.pool.next(), x.c, a, b, c, d)}
}

// Transpose views x with its first two dimensions swapped.
func (g *Graph) Transpose(x Tensor) Tensor { return Tensor{C.ggml_transpose(g.pool.next(), x.c)} }

// SwapMiddle views x with its dimensions 1 and 2 swapped.
func (g *Graph) SwapMiddle(x Tensor) Tensor {
	return Tensor{C.ggml_permute(g.pool.next(), x.c, 0, 2, 1, 3)}
}

// View is any part of x, with the strides of its dimensions 1 to 3. All are counted in elements.
func (g *Graph) View(x Tensor, first int, shape [4]int, strides [3]int) Tensor {
	a, b, c, d := dimensions(shape[:])
	bytes := func(n int) C.size_t { return C.size_t(n) * x.c.nb[0] }
	return Tensor{C.ggml_view_4d(g.pool.next(), x.c, a, b, c, d, bytes(strides[0]), bytes(strides[1]), bytes(strides[2]), bytes(first))}
}

// Slice views n elements of a contiguous tensor as a vector.
func (g *Graph) Slice(x Tensor, first, n int) Tensor {
	return Tensor{C.ggml_view_1d(g.pool.next(), x.c, C.int64_t(n), C.size_t(first)*x.c.nb[0])}
}

// Rows views n rows of a matrix.
func (g *Graph) Rows(x Tensor, first, n int) Tensor {
	return Tensor{C.ggml_view_2d(g.pool.next(), x.c, x.c.ne[0], C.int64_t(n), x.c.nb[1], C.size_t(first)*x.c.nb[1])}
}

// Columns views n columns of a matrix.
func (g *Graph) Columns(x Tensor, first, n int) Tensor {
	return Tensor{C.ggml_view_2d(g.pool.next(), x.c, C.int64_t(n), x.c.ne[1], x.c.nb[1], C.size_t(first)*x.c.nb[0])}
}

// Copy is x, contiguous and in memory of its own.
func (g *Graph) Copy(x Tensor) Tensor { return g.add(C.ggml_cont(g.pool.next(), x.c)) }

// Cast is a copy of x in another type.
func (g *Graph) Cast(x Tensor, to Type) Tensor { return g.add(C.ggml_cast(g.pool.next(), x.c, to.c())) }

// Pad lengthens x's rows to n with zeros.
func (g *Graph) Pad(x Tensor, n int) Tensor {
	return g.add(C.ggml_pad(g.pool.next(), x.c, C.int(n-x.Dim(0)), 0, 0, 0))
}

// Stack is the rows of one contiguous matrix and then of another, either of which may be none.
// They are joined as vectors, since CUDA joins no more than MaxGrid rows.
func (g *Graph) Stack(a, b Tensor) Tensor {
	if !a.Exists() || !b.Exists() {
		return cmp.Or(a, b)
	}
	return g.Reshape(g.Concat(g.Reshape(a, a.Len()), g.Reshape(b, b.Len()), 0), a.Dim(0), a.Dim(1)+b.Dim(1))
}

// Concat joins a and b along a dimension.
func (g *Graph) Concat(a, b Tensor, dim int) Tensor {
	return g.add(C.ggml_concat(g.pool.next(), a.c, b.c, C.int(dim)))
}

// Gather is the rows of x at the given indices, as F32. With x [n, rows, m] and indices [k, m],
// each of the m matrices has indices of its own.
func (g *Graph) Gather(x, indices Tensor) Tensor {
	return g.add(C.ggml_get_rows(g.pool.next(), x.c, indices.c))
}

// GatherBack is the gradient of the matrix of so many rows that Gather read: the rows of dy, summed by index.
func (g *Graph) GatherBack(dy, indices Tensor, rows int) Tensor {
	shape := g.pool.tensor(F32, []int{dy.Dim(0), rows}) // never computed or allocated
	return g.add(C.ggml_get_rows_back(g.pool.next(), dy.c, indices.c, shape.c))
}

// Scatter overwrites the rows of dst at the given indices, and returns a view of dst.
func (g *Graph) Scatter(dst, indices, rows Tensor) Tensor {
	return g.add(C.ggml_set_rows(g.pool.next(), dst.c, rows.c, indices.c))
}
