package ggml

/*
#include <ggml.h>
*/
import "C"

// This file is ggml's stock operations that view or move elements.

// Reshape views a contiguous tensor in another shape.
func (g *Graph) Reshape(x Tensor, shape ...int) Tensor {
	a, b, c, d := dimensions(shape)
	return Tensor{C.ggml_reshape_4d(g.pool.next(), x.c, a, b, c, d)}
}

// Transpose views x with its first two dimensions swapped.
func (g *Graph) Transpose(x Tensor) Tensor { return Tensor{C.ggml_transpose(g.pool.next(), x.c)} }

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
