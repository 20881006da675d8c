package ggml

/*
#include <dnnl.h>
#include "kernels.h"

static void *as_userdata(tipster_settings settings) {
	void *userdata;
	memcpy(&userdata, &settings, sizeof userdata);
	return userdata;
}

static struct ggml_tensor *custom(struct ggml_context *ctx, ggml_custom_op_t op, tipster_settings settings, enum ggml_type type,
                                  int64_t a, int64_t b, int64_t c, int64_t d, struct ggml_tensor **args, int n) {
	return ggml_custom_4d(ctx, type, a, b, c, d, args, n, op, GGML_N_TASKS_MAX, as_userdata(settings));
}

static struct ggml_tensor *custom_in_place(struct ggml_context *ctx, ggml_custom_op_t op, tipster_settings settings, struct ggml_tensor **args, int n) {
	return ggml_custom_inplace(ctx, args[0], args + 1, n - 1, op, GGML_N_TASKS_MAX, as_userdata(settings));
}

// Asks oneDNN, so that ONEDNN_MAX_CPU_ISA limits our kernels along with its own.
static bool cpu_has(dnnl_cpu_isa_t isa) { return (dnnl_get_effective_cpu_isa() & isa) == isa; }

static const tipster_kernels *best_kernels(void) {
	return cpu_has(dnnl_cpu_isa_avx512_core) ? &tipster_avx512 : cpu_has(dnnl_cpu_isa_avx2) ? &tipster_avx2 : NULL;
}
*/
import "C"

import "os"

// Limits of the tuned operations.
const (
	PageTokens   = C.TIPSTER_PAGE
	MaxTopK      = C.TIPSTER_MAX_TOP_K
	HeadMultiple = 16 // of a head's size
)

var kernels = C.best_kernels()

func init() { useAMX(bool(C.cpu_has(C.dnnl_cpu_isa_avx512_core_amx))) }

// useAMX must come before any matrix is packed.
func useAMX(use bool) { C.tipster_has_amx = C.bool(use) }

// HasAMX reports whether oneDNN does the int8 and bf16 products, and not our own kernel.
func HasAMX() bool { return bool(C.tipster_has_amx) }

// InstructionSet names the vector instructions of the tuned operations, or is empty if this CPU has none of them.
func InstructionSet() string {
	switch kernels {
	case &C.tipster_avx512:
		return "AVX-512"
	case &C.tipster_avx2:
		return "AVX2"
	}
	return ""
}

// Supported reports whether this CPU multiplies the format natively. Without VNNI, int8 would saturate.
func (f Format) Supported() bool {
	switch f {
	case FormatBF16:
		return bool(C.cpu_has(C.dnnl_cpu_isa_avx512_core_bf16))
	case FormatInt8:
		return bool(C.cpu_has(C.dnnl_cpu_isa_avx512_core_vnni))
	}
	return kernels != nil
}

// Tuned adds our own CPU operations to a graph. Operands are F32 matrices unless said otherwise.
type Tuned struct {
	g *Graph
	// Overwrite has SwiGLU and Rotate put their results in their first operand, which is already in the right cache.
	Overwrite bool
}

// Tuned is only for a graph on a CPU that has an InstructionSet.
func (g *Graph) Tuned() Tuned { return Tuned{g: g} }

type settings = C.tipster_settings

func (t Tuned) op(op C.ggml_custom_op_t, s settings, result Type, shape []int, operands ...Tensor) Tensor {
	a, b, c, d := dimensions(shape)
	return t.g.add(C.custom(t.g.pool.next(), op, s, result.c(), a, b, c, d, &operands[0].c, C.int(len(operands))))
}

func (t Tuned) inPlace(op C.ggml_custom_op_t, s settings, operands ...Tensor) Tensor {
	return t.g.add(C.custom_in_place(t.g.pool.next(), op, s, &operands[0].c, C.int(len(operands))))
}

func (t Tuned) elementwise(op C.ggml_custom_op_t, s settings, operands ...Tensor) Tensor {
	if t.Overwrite {
		return t.inPlace(op, s, operands...)
	}
	return t.op(op, s, F32, operands[0].Shape(), operands...)
}

// Recompute overwrites the elements [n, rows] of y with the products of x and those rows of w, which may have any type.
func (t Tuned) Recompute(y, elements, x, w Tensor) Tensor {
	return t.inPlace(kernels.recompute, settings{}, y, elements, x, w)
}

// Narrow puts the rows of x in the form that a Product with w reads.
func (t Tuned) Narrow(x Tensor, w Packed) Tensor {
	tail := (w.Format.tailBytes(w.Ins) + C.TIPSTER_ROW_TAIL - 1) / C.TIPSTER_ROW_TAIL * C.TIPSTER_ROW_TAIL
	shape := []int{w.Format.rowBytes(w.Ins) + tail, x.Dim(1) + 1} // oneDNN reads rows in pairs
	return t.op(C.ggml_custom_op_t(C.tipster_narrow), settings{whole: C.int32_t(w.Format)}, I8, shape, x, w.factors)
}

// StoredProduct multiplies x by a matrix that it reads from a file as it goes, so that none of it stays in memory.
func (t Tuned) StoredProduct(file *os.File, offset int64, stored Type, outs int, x Tensor) Tensor {
	place := Bytes([]int32{int32(offset), int32(offset >> 32), int32(file.Fd()), int32(stored)})
	return t.op(kernels.stored_product, settings{}, F32, []int{outs, x.Dim(1)}, x, t.g.input(I8, place, []int{len(place)}))
}

// Product multiplies narrowed rows by a packed matrix of the same format, giving [w.Outs, rows].
func (t Tuned) Product(w Packed, narrowed Tensor) Tensor {
	shape := []int{w.Outs, narrowed.Dim(1) - 1}
	return t.op(C.ggml_custom_op_t(C.tipster_product), settings{whole: C.int32_t(w.Format), real: C.float(w.Format.rowBytes(w.Ins) / 4)}, F32, shape, w.panels, narrowed)
}

// MatMul is Graph.MatMul for F32 matrices.
func (t Tuned) MatMul(a, b Tensor) Tensor {
	return t.op(C.ggml_custom_op_t(C.tipster_matmul), settings{}, F32, []int{a.Dim(1), b.Dim(1)}, a, b)
}

// Norm is RMSNorm(x) * weight.
func (t Tuned) Norm(x, weight Tensor, eps float64) Tensor {
	return t.op(kernels.norm, settings{real: C.float(eps)}, F32, x.Shape(), x, weight)
}

// SwiGLU is silu(gate) * up.
func (t Tuned) SwiGLU(gate, up Tensor) Tensor {
	return t.elementwise(kernels.swiglu, settings{}, gate, up)
}

// SwiGLUBack is the gradient of SwiGLU's gate.
func (t Tuned) SwiGLUBack(dy, gate, up Tensor) Tensor {
	return t.op(kernels.swiglu_back, settings{}, F32, gate.Shape(), dy, gate, up)
}

// Rotate turns every head of each row of x. A row of angles is its pairs' cosines, then their sines.
func (t Tuned) Rotate(x, angles Tensor, halves bool) Tensor {
	var s settings
	if halves {
		s.whole = 1
	}
	return t.elementwise(kernels.rotate, s, x, angles)
}

// TopK is the indices of the k largest elements of each row, for k up to MaxTopK.
func (t Tuned) TopK(x Tensor, k int) Tensor {
	return t.op(kernels.top_k, settings{}, I32, []int{k, x.Dim(1)}, x)
}

// LogSumExp is that of each row.
func (t Tuned) LogSumExp(x Tensor) Tensor {
	return t.op(kernels.log_sum_exp, settings{}, F32, []int{1, x.Dim(1)}, x)
}

// Policy gives five numbers for each row of logits * scale: the log-probability of its target
// [1, rows], its entropy, its KL from the reference's row, and two that only PolicyBack reads.
func (t Tuned) Policy(logits, reference, targets Tensor, scale float64) Tensor {
	return t.op(kernels.policy, settings{real: C.float(scale)}, F32, []int{5, logits.Dim(1)}, logits, reference, targets)
}

// PolicyBack is the logits' gradient of Policy's first three numbers times weights [3, rows].
func (t Tuned) PolicyBack(logits, reference, targets, policy, weights Tensor, scale float64) Tensor {
	return t.op(kernels.policy_back, settings{real: C.float(scale)}, F32, logits.Shape(), logits, reference, targets, policy, weights)
}
