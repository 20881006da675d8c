package ggml

/*
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <stdlib.h>

void omp_set_num_threads(int);

static bool flag_is_set(void *flag) { return __atomic_load_n((int32_t *)flag, __ATOMIC_RELAXED); }

static void stop_when(ggml_backend_t cpu, int32_t *flag) { ggml_backend_cpu_set_abort_callback(cpu, flag_is_set, flag); }
*/
import "C"

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"unsafe"
)

// DeviceInfo describes a CPU or a GPU.
type DeviceInfo struct {
	Name, Description string
	GPU               bool
	handle            C.ggml_backend_dev_t
	pretence          *Pretence
}

// Devices lists the GPUs, then the CPU.
func Devices() []DeviceInfo {
	var gpus, cpus []DeviceInfo
	for i := range C.ggml_backend_dev_count() {
		handle := C.ggml_backend_dev_get(i)
		info := DeviceInfo{
			Name:        C.GoString(C.ggml_backend_dev_name(handle)),
			Description: strings.TrimSpace(C.GoString(C.ggml_backend_dev_description(handle))),
			handle:      handle,
		}
		switch C.ggml_backend_dev_type(handle) {
		case C.GGML_BACKEND_DEVICE_TYPE_CPU:
			cpus = append(cpus, info)
		case C.GGML_BACKEND_DEVICE_TYPE_GPU, C.GGML_BACKEND_DEVICE_TYPE_IGPU:
			info.GPU = true
			gpus = append(gpus, info)
		}
	}
	return append(gpus, cpus...)
}

// Commit is that of the ggml library in use.
func Commit() string { return C.GoString(C.ggml_commit()) }

// Memory returns the bytes that can still be allocated, and the device's total.
func (d DeviceInfo) Memory() (free, total uint64) {
	if d.Dry() {
		return d.pretence.Memory - d.pretence.exchange(0, 0), d.pretence.Memory
	}
	var cFree, cTotal C.size_t
	C.ggml_backend_dev_memory(d.handle, &cFree, &cTotal)
	if d.GPU && d.pretence == nil {
		return uint64(cFree), uint64(cTotal)
	}
	return hostAvailable(uint64(cTotal)), uint64(cTotal) // ggml calls all of the host's memory free
}

// Device runs graphs, one at a time. It is not safe for concurrent use.
type Device struct {
	DeviceInfo
	Threads   int
	backend   C.ggml_backend_t
	allocator C.ggml_gallocr_t
	workspace uint64
	stop      *C.int32_t
	lane      bool
	beside    bool
}

// Open starts the device. threads matters only to a CPU.
func (d DeviceInfo) Open(threads int) (*Device, error) {
	if d.GPU {
		// Batches never use CUDA graphs, and capturing one is not safe while a lane frees memory.
		_ = os.Setenv("GGML_CUDA_DISABLE_GRAPHS", "1") // fails only for a malformed name
		// A fused kernel for one row can write its result over the input that it is still reading.
		_ = os.Setenv("GGML_CUDA_DISABLE_FUSION", "1")
	}
	backend := C.ggml_backend_dev_init(d.handle, nil)
	if backend == nil {
		return nil, fmt.Errorf("device %s would not start; check its driver, or give --device cpu", d.Name)
	}
	device := &Device{DeviceInfo: d, Threads: threads, backend: backend, stop: (*C.int32_t)(C.calloc(1, 4))}
	device.ReleaseWorkspace()
	if !d.GPU || d.pretence != nil {
		C.ggml_backend_cpu_set_n_threads(backend, C.int(threads))
		C.stop_when(backend, device.stop)
	}
	return device, nil
}

// Lane returns the device with a workspace of its own, for another goroutine. Their graphs take turns.
func (d *Device) Lane() *Device {
	lane := &Device{DeviceInfo: d.DeviceInfo, Threads: d.Threads, backend: d.backend, stop: d.stop, lane: true}
	lane.ReleaseWorkspace()
	return lane
}

// ReleaseWorkspace frees the memory that graphs have used, which is otherwise kept for the next.
func (d *Device) ReleaseWorkspace() {
	C.ggml_gallocr_free(d.allocator)
	d.pretence.exchange(d.workspace, 0)
	d.allocator, d.workspace = C.ggml_gallocr_new(C.ggml_backend_get_default_buffer_type(d.backend)), 0
}

// Close stops the device, after its buffers, graphs and lanes are closed.
func (d *Device) Close() {
	C.ggml_gallocr_free(d.allocator)
	d.pretence.exchange(d.workspace, 0)
	if !d.lane {
		C.ggml_backend_free(d.backend)
		C.free(unsafe.Pointer(d.stop))
	}
}

// gpuReserve is left to CUDA, whose kernels load and take scratch memory as they run, and abort if they cannot.
const gpuReserve = 512 << 20

// Spare is the bytes that buffers and graphs may still take.
func (d *Device) Spare() uint64 {
	free, _ := d.Memory()
	if d.GPU {
		return free - min(free, gpuReserve)
	}
	return free
}

// Afford checks beforehand, because an allocation larger than the host's memory succeeds until touched.
func (d *Device) Afford(what string, size uint64) error {
	if free := d.Spare(); size > free {
		return fmt.Errorf("%s would take %s, and %s has %s free; free some memory, or use a smaller model or shorter texts",
			what, gigabytes(size), d.Name, gigabytes(free))
	}
	return nil
}

func gigabytes(size uint64) string { return fmt.Sprintf("%.2f GB", float64(size)/1e9) }

// Handles returns, for libllama, the ggml_backend_dev_t and the int32 that is set when work should stop.
func (d *Device) Handles() (device, stop unsafe.Pointer) {
	return unsafe.Pointer(d.handle), unsafe.Pointer(d.stop)
}

// Lend runs libllama's work where graphs run. Its BLAS takes its number of threads from OpenMP.
func (d *Device) Lend(ctx context.Context, work func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return d.compute(ctx, func() error {
		C.omp_set_num_threads(C.int(d.Threads))
		defer C.omp_set_num_threads(1)
		return work()
	})
}

// compute returns only when work has, which the end of ctx asks it to.
func (d *Device) compute(ctx context.Context, work func() error) error {
	stop := (*int32)(unsafe.Pointer(d.stop))
	atomic.StoreInt32(stop, 0)
	done := make(chan error, 1)
	thread := computeThread
	if d.beside {
		thread = besideThread
	}
	thread() <- func() { done <- work() }
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		atomic.StoreInt32(stop, 1)
		<-done
		return ctx.Err()
	}
}
