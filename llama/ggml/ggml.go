// Package ggml binds ggml's tensors, graphs and devices, and adds the tuned CPU operations.
//
// Shapes are in ggml's order, row length first. ggml aborts the process on a wrong shape or index,
// so callers check what comes from outside before it gets here.
package ggml

/*
#cgo CFLAGS: -O3 -I${SRCDIR}/../../third_party/native/include
#cgo LDFLAGS: -L${SRCDIR}/../../third_party/native/lib -lggml -lggml-base -lggml-cpu -ldnnl -l:libgomp.so.1 -lm
// Built with the tag "bundle", a program looks for its libraries only beside itself, whatever LD_LIBRARY_PATH says.
#cgo !bundle LDFLAGS: -Wl,-rpath,${SRCDIR}/../../third_party/native/lib
#cgo bundle LDFLAGS: -Wl,--disable-new-dtags
#cgo LDFLAGS: -Wl,-rpath,$ORIGIN/../lib
// The CUDA backend needs the driver's library, which the machine that builds may not have.
#cgo LDFLAGS: -Wl,--allow-shlib-undefined
#include <dnnl.h>
#include <ggml.h>

static void discard_log(enum ggml_log_level level, const char *text, void *data) {}

// libllama's binding installs a logger of its own, which is left in place.
static void quieten(void) {
	ggml_log_callback callback;
	void *data;
	ggml_log_get(&callback, &data);
	ggml_log_set(NULL, NULL);
	ggml_log_callback standard;
	void *none;
	ggml_log_get(&standard, &none);
	ggml_log_set(callback == standard ? discard_log : callback, data);
}

static void to_float(enum ggml_type type, const void *src, float *dst, int64_t n) {
	ggml_get_type_traits(type)->to_float(src, dst, n);
}
*/
import "C"

import (
	"fmt"
	"os"
	"unsafe"
)

func init() {
	// LLVM's OpenMP would spin for 200 ms after each graph, and ggml would launch gdb on an abort.
	for name, value := range map[string]string{"KMP_BLOCKTIME": "1", "GGML_NO_BACKTRACE": "1"} {
		if os.Getenv(name) == "" {
			_ = os.Setenv(name, value) // fails only for a malformed name
		}
	}
	C.quieten()
}

// Version is that of the ggml library in use.
func Version() string { return C.GoString(C.ggml_version()) }

// OneDNNVersion is that of the oneDNN library in use.
func OneDNNVersion() string {
	v := C.dnnl_version()
	return fmt.Sprintf("%d.%d.%d", v.major, v.minor, v.patch)
}

// Type is the type of a tensor's elements. Its values are those of GGUF files.
type Type uint32

// The types that graphs name. Weights may have any other.
const (
	F32  Type = C.GGML_TYPE_F32
	F16  Type = C.GGML_TYPE_F16
	BF16 Type = C.GGML_TYPE_BF16
	I8   Type = C.GGML_TYPE_I8
	I32  Type = C.GGML_TYPE_I32
)

func (t Type) c() C.enum_ggml_type { return C.enum_ggml_type(t) }

// HoldsReals reports whether Decode can read the type.
func (t Type) HoldsReals() bool {
	return t == F32 || t < C.GGML_TYPE_COUNT && C.ggml_get_type_traits(t.c()).to_float != nil
}

// RowBytes is the size of n elements.
func (t Type) RowBytes(n int) int { return int(C.ggml_row_size(t.c(), C.int64_t(n))) }

// Decode fills dst from whole rows in src.
func (t Type) Decode(dst []float32, src []byte) {
	src = src[:t.RowBytes(len(dst))]
	if t == F32 {
		copy(Bytes(dst), src)
		return
	}
	C.to_float(t.c(), unsafe.Pointer(&src[0]), (*C.float)(&dst[0]), C.int64_t(len(dst)))
}

// Encode returns src as F32, F16 or BF16.
func (t Type) Encode(src []float32) []byte {
	dst := make([]byte, t.RowBytes(len(src)))
	C.ggml_quantize_chunk(t.c(), (*C.float)(&src[0]), unsafe.Pointer(&dst[0]), 0, 1, C.int64_t(len(src)), nil)
	return dst
}

// Element is a Go type that a tensor can be read as or written from.
type Element interface{ float32 | int32 | byte }

// Bytes views values as the memory that holds them.
func Bytes[T Element](values []T) []byte {
	var one T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(one)))
}
