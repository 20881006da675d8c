package ggml

/*
#include <ggml-backend.h>

static char nowhere;

// The graph allocator leaves alone a tensor that has an address.
static void place_nowhere(struct ggml_context *pool) {
	for (struct ggml_tensor *t = ggml_get_first_tensor(pool); t; t = ggml_get_next_tensor(pool, t)) t->data = &nowhere;
}
*/
import "C"

import "sync"

// Pretence has the CPU stand in for a GPU, so that tests can reach all that a GPU is given to do.
type Pretence struct {
	// Memory, unless it is 0, makes it a dry card of so many bytes: buffers are counted but not
	// allocated, and graphs are checked and laid out but not computed.
	Memory uint64
	// After, if set, may change each node's result. On a dry card it sees only those that are kept.
	After func(node Tensor)
	// Used is the bytes that buffers and workspaces take, and Peak the most that they have taken.
	Used, Peak uint64
	// Workspace is what the largest graph has needed.
	Workspace uint64
	counting  sync.Mutex
}

// Pretend returns the CPU as a GPU.
func Pretend(p *Pretence) DeviceInfo {
	devices := Devices()
	d := devices[len(devices)-1]
	d.Name, d.GPU, d.pretence = "Pretend0", true, p
	return d
}

// Dry reports whether the device only counts: see Pretence.
func (d DeviceInfo) Dry() bool { return d.pretence != nil && d.pretence.Memory > 0 }

// exchange returns the bytes then in use.
func (p *Pretence) exchange(freed, taken uint64) uint64 {
	if p == nil {
		return 0
	}
	p.counting.Lock()
	defer p.counting.Unlock()
	p.Used += taken - freed
	p.Peak = max(p.Peak, p.Used)
	return p.Used
}

func (b *Buffer) placeNowhere() { C.place_nowhere(b.pool.c) }

// dry tells a dry card's tensors, which have an address but no memory.
func (t Tensor) dry() bool { return t.c.buffer == nil && t.c.data != nil }

// Op names the operation that gives t.
func (t Tensor) Op() string { return C.GoString(C.ggml_op_desc(t.c)) }

func (p *Pretence) run(g *Graph) error {
	p.Workspace = max(p.Workspace, g.device.workspace)
	one := g.device.NewGraph(1)
	defer one.Close()
	for _, node := range g.nodes() {
		if p.Memory == 0 {
			C.ggml_graph_clear(one.c)
			C.ggml_graph_add_node(one.c, node.c)
			if err := one.run(); err != nil {
				return err
			}
		}
		if p.After != nil && (p.Memory == 0 || node.c.flags&C.GGML_TENSOR_FLAG_OUTPUT != 0) {
			p.After(node)
		}
	}
	return nil
}
