package ggml

/*
#include <ggml.h>
*/
import "C"

import (
	"math"
	"math/bits"
	"slices"
)

// This file is what ggml's CUDA kernels (llama.cpp b7700) need of a node. supports_op sees only part
// of it: the rest is an abort, a read out of bounds or a wrong result.

const (
	// MaxGrid is where a launch's second and third dimensions stop.
	MaxGrid = 65535
	// MaxSort is the longest row that one block sorts. The kernel for longer ones leaves its last
	// offset unwritten when the number of rows is a multiple of 256.
	MaxSort = 1024
	// KeyMultiple divides the number of keys of FlashAttention, which otherwise skips no masked ones.
	KeyMultiple = 256
)

var flashHeadSizes = []int{64, 80, 96, 112, 128, 256}

// FlashHeadSize is the least head size from n up that FlashAttention has a kernel for, or n if there is none.
func FlashHeadSize(n int) int {
	if i, _ := slices.BinarySearch(flashHeadSizes, n); i < len(flashHeadSizes) {
		return flashHeadSizes[i]
	}
	return n
}

// MaskRows is the rows of a mask that FlashAttention reads for so many queries: it scans whole tiles.
func MaskRows(queries int) int {
	tile := min(max(1<<bits.Len(uint(queries-1)), 8), 64)
	return (queries + tile - 1) / tile * tile
}

var (
	gatheredTypes     = []Type{F32, F16, BF16, I32, C.GGML_TYPE_Q4_0, C.GGML_TYPE_Q4_1, C.GGML_TYPE_Q5_0, C.GGML_TYPE_Q5_1, C.GGML_TYPE_Q8_0}
	unmultipliedTypes = []Type{I8, I32, C.GGML_TYPE_Q8_1, C.GGML_TYPE_TQ1_0, C.GGML_TYPE_TQ2_0}
)

// rules keeps the first one that is broken.
type rules struct{ broken string }

func (r *rules) need(holds bool, rule string) {
	if !holds && r.broken == "" {
		r.broken = rule
	}
}

// dense is for the many kernels that ignore types and strides.
func (r *rules) dense(operands ...Tensor) {
	for _, x := range operands {
		r.need(!x.Exists() || x.Type() == F32 && x.contiguous(), "its operands must be F32 and contiguous")
	}
}

func (r *rules) rows(operands ...Tensor) {
	for _, x := range operands {
		r.need(x.c.nb[0] <= x.c.nb[1] && (x.Type() != F32 || x.c.nb[0] == 4), "its operands' rows must be contiguous")
	}
}

func (r *rules) grid(y, z int) { r.need(max(y, z) <= MaxGrid, "its launch would pass 65,535 blocks") }

// cudaFault says why CUDA could not be trusted with a node, or is empty.
func cudaFault(y Tensor) string {
	var r rules
	a, b := y.source(0), y.source(1)
	r.need(y.c.view_src != nil || y.Len() <= math.MaxInt32, "it has more elements than 32 bits count")
	switch y.c.op {
	case C.GGML_OP_RESHAPE, C.GGML_OP_VIEW, C.GGML_OP_PERMUTE, C.GGML_OP_TRANSPOSE, C.GGML_OP_ARANGE, C.GGML_OP_NONE:
	case C.GGML_OP_ADD, C.GGML_OP_SUB, C.GGML_OP_MUL, C.GGML_OP_REPEAT:
		if !b.Exists() {
			b = a
		}
		r.need(a.Type() == F32 && b.Type() == F32, "its operands must be F32")
		r.rows(y, a, b)
	case C.GGML_OP_SCALE, C.GGML_OP_LOG, C.GGML_OP_UNARY, C.GGML_OP_CLAMP, C.GGML_OP_GLU, C.GGML_OP_SILU_BACK,
		C.GGML_OP_SUM_ROWS, C.GGML_OP_SOFT_MAX_BACK, C.GGML_OP_POOL_2D:
		r.dense(a, b)
	case C.GGML_OP_RMS_NORM, C.GGML_OP_SOFT_MAX, C.GGML_OP_CUMSUM:
		r.dense(a, b)
		r.grid(y.Dim(2), y.Dim(3))
	case C.GGML_OP_RMS_NORM_BACK:
		r.dense(a, b)
		r.need(y.Dim(0)%32 == 0, "its rows must be a multiple of 32 long")
	case C.GGML_OP_ROPE, C.GGML_OP_ROPE_BACK:
		r.dense(a, y.source(2))
		r.need(y.Dim(0)%2 == 0 && y.Dim(3) == 1, "its heads must be of even size, in one batch")
	case C.GGML_OP_CONCAT, C.GGML_OP_PAD:
		r.dense(a, b)
		r.grid(y.Dim(1), y.Dim(2)*y.Dim(3))
	case C.GGML_OP_ARGSORT:
		r.dense(a)
		r.need(y.Dim(0) <= MaxSort, "its rows must be at most 1,024 long")
	case C.GGML_OP_OPT_STEP_ADAMW:
		r.dense(a, b, y.source(2), y.source(3), y.source(4))
	case C.GGML_OP_GET_ROWS:
		r.need(slices.Contains(gatheredTypes, a.Type()), "it cannot read rows of that type")
		r.rows(a, b)
	case C.GGML_OP_GET_ROWS_BACK:
		r.dense(a)
		r.need(b.contiguous() && a.Dim(2)*a.Dim(3) == 1, "it takes one matrix and contiguous indices")
		r.grid(y.Dim(1), 1)
	case C.GGML_OP_SET_ROWS:
		r.need(a.Type() == F32 && (y.Type() == F32 || y.Type() == F16), "it writes F32 into F32 or F16")
		r.rows(y, a)
	case C.GGML_OP_CPY, C.GGML_OP_CONT:
		r.copy(y, a)
	case C.GGML_OP_MUL_MAT:
		r.product(y, a, b)
	case C.GGML_OP_FLASH_ATTN_EXT:
		r.attention(a, b, y.source(2), y.source(3))
	default:
		return "its CUDA kernel has not been reviewed"
	}
	return r.broken
}

func (r *rules) copy(y, x Tensor) {
	from, to := x.Type(), y.Type()
	r.need((from == F32 || from == I32) && (to == F32 || to == I32) || from == F32 && to == F16, "it cannot convert those types")
	if nb := x.c.nb; from == to && !x.contiguous() && nb[1] == 4 && x.Dim(3) == 1 && int(nb[2]) == 4*x.Dim(0)*x.Dim(1) {
		r.need(int(nb[0]) == 4*x.Dim(1), "it would be taken for the transpose of a whole matrix")
		r.grid(x.Dim(0)/32+2, x.Dim(2)/8+2)
	}
}

func (r *rules) product(y, a, b Tensor) {
	r.need(!slices.Contains(unmultipliedTypes, a.Type()), "it cannot multiply weights of that type")
	r.dense(b)
	if a.Type() == F32 {
		r.dense(a)
	}
	r.need(a.Dim(0)%2 == 1 || (a.c.view_offs|b.c.view_offs)%8 == 0, "its operands must start on a pair of elements")
	r.grid(y.Dim(2), y.Dim(3))
}

func (r *rules) attention(q, k, v, mask Tensor) {
	r.need(slices.Contains(flashHeadSizes, q.Dim(0)) && v.Dim(0) == q.Dim(0), "it has no kernel for that head size")
	r.need(q.Type() == F32 && k.Type() == F16 && v.Type() == F16, "it takes F32 queries, and would copy a cache that is not F16")
	r.need(k.Dim(1)%KeyMultiple == 0, "its keys must be a multiple of 256")
	r.need(mask.Exists() && mask.Type() == F16 && mask.Dim(0) == k.Dim(1) && mask.Dim(1) >= MaskRows(q.Dim(1)) &&
		mask.Dim(2) == 1 && mask.Dim(3) == q.Dim(3), "it needs an F16 mask for each sequence, in whole tiles of rows")
	r.need(4*q.Len() <= math.MaxInt32 && k.c.nb[3] <= math.MaxInt32, "its offsets would pass 32 bits")
	r.rows(q, k, v)
	for _, x := range []Tensor{q, k, v} {
		r.need((x.c.view_offs|x.c.nb[1]|x.c.nb[2]|x.c.nb[3])%16 == 0, "its rows must start on 16 bytes")
	}
	r.grid(q.Dim(3), q.Dim(2)*q.Dim(3))
}

func (t Tensor) source(i int) Tensor { return Tensor{t.c.src[i]} }

// contiguous is for elements of four bytes.
func (t Tensor) contiguous() bool {
	stride := 4
	for i := range 4 {
		if t.Dim(i) > 1 && int(t.c.nb[i]) != stride {
			return false
		}
		stride *= t.Dim(i)
	}
	return true
}
