package lora

import (
	"context"
	"fmt"
	"math"

	"tipster/engine/nn"
	"tipster/llama/ggml"
	"tipster/lm"
)

const beta1, beta2, epsilon = 0.9, 0.999, 1e-8

// Trainer is an adapter with its gradient and AdamW's moments, all on the model's device.
type Trainer struct {
	*Adapter
	state          *ggml.Buffer
	gradient, m, v nn.Tensor
	steps          int
	second         *second // made when first needed
	anchored       bool
	remembered     []remembered // the last used is last
}

// NewTrainer takes over the adapter. Unless it is anchored, it never runs the reference and every KL is 0.
func NewTrainer(a *Adapter, anchored bool) (*Trainer, error) {
	t := &Trainer{Adapter: a, anchored: anchored, state: a.model.Backend.Device.NewBuffer(3)}
	t.gradient, t.m, t.v = t.state.Tensor(ggml.F32, a.size), t.state.Tensor(ggml.F32, a.size), t.state.Tensor(ggml.F32, a.size)
	if err := t.state.Allocate("the optimizer"); err != nil {
		t.Close()
		return nil, err
	}
	t.gradient.Zero()
	t.m.Zero()
	t.v.Zero()
	a.each(func(_ string, l *nn.LoRA) { l.Gradient = t.gradient })
	return t, nil
}

// Close frees the adapter too.
func (t *Trainer) Close() {
	t.second.close()
	t.second = nil
	t.state.Close()
	t.Adapter.Close()
}

// Gradient returns a copy of what the next Step will apply, laid out like Weights.
func (t *Trainer) Gradient() []float32 { return ggml.Read[float32](t.gradient) }

// Step applies and clears the gradient, and returns its norm before clipping.
func (t *Trainer) Step(ctx context.Context, s lm.AdamW) (float64, error) {
	if !(s.LearningRate >= 0 && s.LearningRate <= 1 && s.WeightDecay >= 0 && s.WeightDecay <= 1 && s.ClipNorm >= 0) {
		return 0, fmt.Errorf("the learning rate (%v) and weight decay (%v) must be from 0 to 1, and the clipping norm (%v) not negative",
			s.LearningRate, s.WeightDecay, s.ClipNorm)
	}
	defer t.gradient.Zero()
	if device := t.model.Backend.Device; device.GPU {
		defer device.ReleaseWorkspace()
	}
	norm, err := t.gradientNorm(ctx)
	if err != nil {
		return 0, err
	}
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		return norm, lm.ErrNotFinite
	}
	clip := 1.0
	if s.ClipNorm > 0 && norm > s.ClipNorm {
		clip = s.ClipNorm / norm
	}
	t.steps++
	unbias := func(beta float64) float32 { return float32(1 / (1 - math.Pow(beta, float64(t.steps)))) }
	settings := []float32{float32(s.LearningRate), beta1, beta2, epsilon, float32(s.WeightDecay), unbias(beta1), unbias(beta2)}
	g := t.model.Backend.Device.NewGraph(8)
	defer g.Close()
	g.AdamW(t.weights, g.Scale(t.gradient, clip), t.m, t.v, g.Floats(settings, len(settings)))
	return norm, g.Compute(context.WithoutCancel(ctx)) // a step is taken whole or not at all
}

func (t *Trainer) gradientNorm(ctx context.Context) (float64, error) {
	g := t.model.Backend.Device.NewGraph(8)
	defer g.Close()
	squares := g.Keep(g.SumRows(g.Mul(t.gradient, t.gradient)))
	if err := g.Compute(ctx); err != nil {
		return 0, err
	}
	return math.Sqrt(float64(ggml.Read[float32](squares)[0])), nil
}
