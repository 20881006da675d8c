package ggml

/*
#include <ggml-cpu.h>

void omp_set_num_threads(int);
*/
import "C"

import (
	"runtime"
	"sync"
)

// Graphs run on OS threads of their own: OpenMP keeps a team for each thread that calls it, and the
// products keep primitives for each member of a team. The second is only for a device that is Beside.
var computeThread, besideThread = sync.OnceValue(startThread), sync.OnceValue(startThread)

func startThread() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		C.omp_set_num_threads(1) // for oneDNN; ggml asks for its threads by number
		for f := range work {
			f()
		}
	}()
	return work
}

// Beside opens a CPU again, for graphs that run while its own do.
func (d *Device) Beside(threads int) (*Device, error) {
	beside, err := d.Open(threads)
	if err == nil {
		beside.beside = true
	}
	return beside, err
}

// UseThreads changes those of a CPU, for graphs that are built afterwards.
func (d *Device) UseThreads(threads int) {
	d.Threads = threads
	C.ggml_backend_cpu_set_n_threads(d.backend, C.int(threads))
}
