package ggml

/*
#include <ggml-backend.h>
*/
import "C"

import "unsafe"

// Tensor is a handle to a tensor of a Buffer or a Graph. The zero Tensor stands for none.
type Tensor struct{ c *C.struct_ggml_tensor }

// Exists reports whether t is not the zero Tensor.
func (t Tensor) Exists() bool { return t.c != nil }

// Type is the type of t's elements.
func (t Tensor) Type() Type { return Type(t.c._type) }

// Dim is the length of one of t's four dimensions.
func (t Tensor) Dim(i int) int { return int(t.c.ne[i]) }

// Shape is all four of t's dimensions.
func (t Tensor) Shape() []int { return []int{t.Dim(0), t.Dim(1), t.Dim(2), t.Dim(3)} }

// Len is the number of t's elements.
func (t Tensor) Len() int { return t.Dim(0) * t.Dim(1) * t.Dim(2) * t.Dim(3) }

func (t Tensor) transposed() bool { return t.c.nb[0] > t.c.nb[1] }

// Write copies data into t, starting at a byte offset.
func (t Tensor) Write(offset int, data []byte) {
	if !t.dry() {
		C.ggml_backend_tensor_set(t.c, unsafe.Pointer(unsafe.SliceData(data)), C.size_t(offset), C.size_t(len(data)))
	}
}

// Zero clears t.
func (t Tensor) Zero() {
	if !t.dry() {
		C.ggml_backend_tensor_memset(t.c, 0, 0, C.ggml_nbytes(t.c))
	}
}

// Read copies out a contiguous tensor whose elements are of type T.
func Read[T Element](t Tensor) []T {
	values := make([]T, t.Len())
	data := Bytes(values)
	C.ggml_backend_tensor_get(t.c, unsafe.Pointer(unsafe.SliceData(data)), 0, C.size_t(len(data)))
	return values
}

func dimensions(shape []int) (a, b, c, d C.int64_t) {
	ne := [4]C.int64_t{1, 1, 1, 1}
	for i, n := range shape {
		ne[i] = C.int64_t(n)
	}
	return ne[0], ne[1], ne[2], ne[3]
}

// pool holds the descriptions of a fixed number of tensors, but not their data.
type pool struct {
	c    *C.struct_ggml_context
	room int
}

func newPool(tensors int, extraBytes C.size_t) pool {
	size := C.size_t(tensors)*C.ggml_tensor_overhead() + extraBytes
	return pool{C.ggml_init(C.struct_ggml_init_params{mem_size: size, no_alloc: true}), tensors}
}

// next returns the context to make one more tensor in. ggml would abort on a full one.
func (p *pool) next() *C.struct_ggml_context {
	if p.room--; p.room < 0 {
		panic("ggml: more tensors than were planned for")
	}
	return p.c
}

func (p *pool) tensor(t Type, shape []int) Tensor {
	a, b, c, d := dimensions(shape)
	return Tensor{C.ggml_new_tensor_4d(p.next(), t.c(), a, b, c, d)}
}
