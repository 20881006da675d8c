package lora

import (
	"cmp"
	"context"
	"slices"

	"tipster/engine/nn"
	"tipster/llama/ggml"
)

// Two graphs, each on half of the threads, do more than one on them all, as cores then pass no
// activations to each other. That pays while the larger half has at most this share of the tokens.
const largestHalf = 0.58

// second is the worker of the second half. It has a gradient of its own.
type second struct {
	worker
	buffer   *ggml.Buffer
	gradient nn.Tensor
}

// halve deals sequences, the longest first, to the half that has less. A teacher's are never halved: the
// second graph's memory would come on top of a student's.
func (u *update) halve(order []int) (halves [2][]int, even bool) {
	var tokens [2]int
	for _, i := range order {
		less := 0
		if tokens[1] < tokens[0] {
			less = 1
		}
		halves[less], tokens[less] = append(halves[less], i), tokens[less]+u.length(i)
	}
	backend, prefix := u.model.Backend, len(u.prefix)
	return halves, !u.anchored && backend.Tuned && backend.Device.Threads%2 == 0 &&
		float64(prefix+max(tokens[0], tokens[1])) <= largestHalf*float64(prefix+tokens[0]+tokens[1])
}

func (u *update) runSideBySide(ctx context.Context, halves [2][]int) (err error) {
	device := u.model.Backend.Device
	if u.second == nil {
		if u.second, err = u.newSecond(device.Threads / 2); err != nil {
			return err
		}
	}
	defer device.UseThreads(device.Threads)
	device.UseThreads(device.Threads / 2)

	done := make(chan error)
	go func() { done <- u.runAll(ctx, u.second.worker, halves[1]) }()
	err = cmp.Or(u.runAll(ctx, worker{u.model.Backend, u.Layers}, halves[0]), <-done)
	if !u.learning {
		return err
	}
	defer u.second.gradient.Zero()
	if err != nil {
		return err
	}
	g := device.NewGraph(8)
	defer g.Close()
	g.AddTo(u.gradient, u.second.gradient)
	return g.Compute(ctx)
}

func (t *Trainer) newSecond(threads int) (_ *second, err error) {
	backend := *t.model.Backend
	if backend.Device, err = backend.Device.Beside(threads); err != nil {
		return nil, err
	}
	s := &second{worker: worker{&backend, slices.Clone(t.Layers)}, buffer: backend.Device.NewBuffer(1)}
	s.gradient = s.buffer.Tensor(ggml.F32, t.size)
	if err := s.buffer.Allocate("the optimizer"); err != nil {
		s.close()
		return nil, err
	}
	s.gradient.Zero()
	for i, layer := range s.layers {
		for p, l := range layer {
			if l != nil {
				own := *l
				own.Gradient, s.layers[i][p] = s.gradient, &own
			}
		}
	}
	return s, nil
}

func (s *second) close() {
	if s != nil {
		s.buffer.Close()
		s.backend.Device.Close()
	}
}
