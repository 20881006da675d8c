package ggml

/*
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include "kernels.h"

static struct ggml_tensor *first_unsupported(ggml_backend_dev_t device, struct ggml_cgraph *graph) {
	for (int i = 0; i < ggml_graph_n_nodes(graph); i++) {
		struct ggml_tensor *t = ggml_graph_node(graph, i);
		if (!ggml_backend_dev_supports_op(device, t)) return t;
	}
	return NULL;
}

// An allocated graph's workspace, which holds every result that is not a view.
static ggml_backend_buffer_t workspace_of(struct ggml_cgraph *graph) {
	int i = 0;
	while (i + 1 < ggml_graph_n_nodes(graph) && ggml_graph_node(graph, i)->view_src) i++;
	return ggml_graph_node(graph, i)->buffer;
}
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"unsafe"
)

// Graph is built, computed once, read and closed. Its operations run in the order in which they
// were added, and a result's memory is reused after its last reader unless Keep was called.
type Graph struct {
	device *Device
	pool   pool
	c      *C.struct_ggml_cgraph
	inputs map[Tensor][]byte
}

// NewGraph has room for the given number of tensors, inputs and views included.
func (d *Device) NewGraph(tensors int) *Graph {
	g := &Graph{device: d, inputs: map[Tensor][]byte{}}
	g.pool = newPool(tensors, C.ggml_graph_overhead_custom(C.size_t(tensors), false))
	g.c = C.ggml_new_graph_custom(g.pool.c, C.size_t(tensors), false)
	return g
}

// Close frees the graph.
func (g *Graph) Close() { C.ggml_free(g.pool.c) }

// Floats adds an input. The values must not change before Compute.
func (g *Graph) Floats(values []float32, shape ...int) Tensor {
	return g.input(F32, Bytes(values), shape)
}

// Ints adds an input. The values must not change before Compute.
func (g *Graph) Ints(values []int32, shape ...int) Tensor { return g.input(I32, Bytes(values), shape) }

func (g *Graph) input(t Type, data []byte, shape []int) Tensor {
	x := g.pool.tensor(t, shape)
	C.ggml_set_input(x.c)
	g.inputs[x] = data
	return x
}

// Keep makes x readable after Compute, until the device's next graph.
func (g *Graph) Keep(x Tensor) Tensor {
	C.ggml_set_output(x.c)
	if x.c.view_src != nil {
		C.ggml_set_output(x.c.view_src)
	}
	return g.add(x.c)
}

func (g *Graph) add(x *C.struct_ggml_tensor) Tensor {
	C.ggml_build_forward_expand(g.c, x)
	return Tensor{x}
}

// Compute runs the graph. On a CPU, cancelling ctx stops it between two operations.
func (g *Graph) Compute(ctx context.Context) error {
	d := g.device
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := g.check(); err != nil {
		return err
	}
	if err := g.allocate(); err != nil {
		return err
	}
	for x, data := range g.inputs {
		if x.c.data != nil { // an input that nothing reads gets no memory
			x.Write(0, data)
		}
	}

	if d.pretence != nil {
		return d.compute(ctx, func() error { return d.pretence.run(g) })
	}
	return d.compute(ctx, g.run)
}

func (g *Graph) nodes() []Tensor {
	return unsafe.Slice((*Tensor)(unsafe.Pointer(C.ggml_graph_nodes(g.c))), C.ggml_graph_n_nodes(g.c))
}

func (g *Graph) check() error {
	d := g.device
	refuse := func(x Tensor, why string) error {
		return fmt.Errorf("device %s cannot run %s with a result of shape %v: %s; give --device cpu", d.Name, x.Op(), x.Shape(), why)
	}
	if d.GPU {
		for _, x := range g.nodes() {
			if fault := cudaFault(x); fault != "" {
				return refuse(x, fault)
			}
		}
	}
	if x := C.first_unsupported(d.handle, g.c); x != nil {
		return refuse(Tensor{x}, "ggml has no kernel for it there")
	}
	return nil
}

func (g *Graph) run() error {
	status := C.ggml_backend_graph_compute(g.device.backend, g.c)
	switch C.tipster_take_failure() {
	case C.TIPSTER_LIBRARY_FAILED:
		return errors.New("oneDNN could not run a matrix product on this CPU; try --set precision=f32")
	case C.TIPSTER_READ_FAILED:
		return errors.New("the model's file can no longer be read; it must stay as it is while the model is in use")
	}
	if status != C.GGML_STATUS_SUCCESS {
		return fmt.Errorf("device %s failed: %s", g.device.Name, C.GoString(C.ggml_status_to_string(status)))
	}
	return nil
}

func (g *Graph) allocate() error {
	d := g.device
	planner := C.ggml_gallocr_new(C.ggml_backend_get_default_buffer_type(d.backend))
	defer C.ggml_gallocr_free(planner)
	var size C.size_t
	C.ggml_gallocr_reserve_n_size(planner, g.c, nil, nil, &size)
	grows := uint64(size) > d.workspace
	if grows {
		d.ReleaseWorkspace()
		if err := d.Afford("a batch's activations", uint64(size)); err != nil {
			return err
		}
		d.workspace = uint64(size)
		d.pretence.exchange(0, d.workspace)
	}
	// A graph of the same size may reuse memory differently, so the last plan is never trusted.
	if !C.ggml_gallocr_reserve(d.allocator, g.c) || !C.ggml_gallocr_alloc_graph(d.allocator, g.c) {
		d.ReleaseWorkspace()
		return fmt.Errorf("%s could not allocate %s for a batch; free some memory or use a smaller model", d.Name, gigabytes(uint64(size)))
	}
	if grows && !d.GPU {
		preferHugePages(C.workspace_of(g.c))
	}
	return nil
}
