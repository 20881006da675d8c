package ggml

/*
#include <ggml-alloc.h>
#include <ggml-backend.h>
*/
import "C"

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Buffer is tensors that stay on a device from one graph to the next: declare them with Tensor,
// then call Allocate. Their contents start undefined.
type Buffer struct {
	device *Device
	pool   pool
	memory C.ggml_backend_buffer_t
	size   uint64
}

// NewBuffer has room for the given number of tensors.
func (d *Device) NewBuffer(tensors int) *Buffer { return &Buffer{device: d, pool: newPool(tensors, 0)} }

// Tensor declares a tensor.
func (b *Buffer) Tensor(t Type, shape ...int) Tensor { return b.pool.tensor(t, shape) }

// Allocate gives the tensors their memory. what names them in an error.
func (b *Buffer) Allocate(what string) error {
	kind := C.ggml_backend_get_default_buffer_type(b.device.backend)
	size := uint64(C.ggml_backend_alloc_ctx_tensors_from_buft_size(b.pool.c, kind))
	if err := b.device.Afford(what, size); err != nil {
		return err
	}
	b.size = size
	b.device.pretence.exchange(0, size)
	if b.device.Dry() {
		b.placeNowhere()
		return nil
	}
	if b.memory = C.ggml_backend_alloc_ctx_tensors(b.pool.c, b.device.backend); b.memory == nil {
		return fmt.Errorf("%s could not allocate %s for %s; free some memory or use a smaller model", b.device.Name, gigabytes(size), what)
	}
	preferHugePages(b.memory)
	return nil
}

// preferHugePages spares products and attention most of their page-table walks.
func preferHugePages(memory C.ggml_backend_buffer_t) {
	if !C.ggml_backend_buffer_is_host(memory) {
		return
	}
	base, size := C.ggml_backend_buffer_get_base(memory), int(C.ggml_backend_buffer_get_size(memory))
	if skip := int(-uintptr(base) % uintptr(os.Getpagesize())); size > skip {
		_ = unix.Madvise(unsafe.Slice((*byte)(base), size)[skip:], unix.MADV_HUGEPAGE) // only a hint
	}
}

// Close frees the tensors. A nil or closed Buffer is left alone.
func (b *Buffer) Close() {
	if b == nil || b.pool.c == nil {
		return
	}
	b.device.pretence.exchange(b.size, 0)
	C.ggml_backend_buffer_free(b.memory)
	C.ggml_free(b.pool.c)
	*b = Buffer{}
}
