package engine

import (
	"context"
	"io"

	"tipster/engine/lora"
	"tipster/engine/transformer"
	"tipster/lm"
)

// adapted is a model with an adapter applied.
type adapted struct {
	model  *resident
	layers transformer.Adapter
}

func (a adapted) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	return a.model.generate(ctx, requests, a.layers)
}

// WithAdapter returns the model with a GGUF LoRA adapter applied. It lasts until m is closed.
func (m *Model) WithAdapter(path string) (lm.Generator, error) {
	if err := m.CanTrain(); err != nil {
		return nil, err
	}
	m.busy.Lock()
	defer m.busy.Unlock()
	adapter, err := lora.Load(m.weights, path)
	if err != nil {
		return nil, err
	}
	m.adapters = append(m.adapters, adapter)
	return adapted{m.resident, adapter.Layers}, nil
}

// Encode implements lm.Encoder.
func (m *Model) Encode(in lm.Input, reply string) (s lm.Sequence, err error) {
	if s.Prompt, err = m.tokenizer.Encode(in); err != nil {
		return s, err
	}
	if s.Reply, err = m.tokenizer.EncodeText(reply); err != nil {
		return s, err
	}
	end, err := m.tokenizer.EndAfter(s.Prompt)
	s.Reply = append(s.Reply, end)
	return s, err
}

// NewLearner implements lm.Trainable. Close the learner before the model.
func (m *Model) NewLearner(spec lm.LoRA) (lm.Learner, error) { return m.newLearner(spec) }

func (m *Model) newLearner(spec lm.LoRA) (*learner, error) {
	if err := m.CanTrain(); err != nil {
		return nil, err
	}
	m.busy.Lock()
	defer m.busy.Unlock()
	adapter, err := lora.New(m.weights, spec)
	if err != nil {
		return nil, err
	}
	trainer, err := lora.NewTrainer(adapter, !spec.NoReference)
	if err != nil {
		return nil, err
	}
	return &learner{adapted{m.resident, adapter.Layers}, trainer}, nil
}

// learner gives a trainer its turns on the model's device.
type learner struct {
	adapted
	trainer *lora.Trainer
}

func (l *learner) Measure(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	l.model.busy.Lock()
	defer l.model.busy.Unlock()
	return l.trainer.Measure(ctx, sequences, temperature)
}

func (l *learner) Accumulate(ctx context.Context, sequences []lm.Sequence, temperature float64) ([][]lm.Terms, error) {
	l.model.busy.Lock()
	defer l.model.busy.Unlock()
	return l.trainer.Accumulate(ctx, sequences, temperature)
}

func (l *learner) Step(ctx context.Context, settings lm.AdamW) (float64, error) {
	l.model.busy.Lock()
	defer l.model.busy.Unlock()
	return l.trainer.Step(ctx, settings)
}

func (l *learner) Save(path string) error {
	l.model.busy.Lock()
	defer l.model.busy.Unlock()
	return l.trainer.Save(path)
}

func (l *learner) Snapshot(w io.Writer) error {
	l.model.busy.Lock()
	defer l.model.busy.Unlock()
	return l.trainer.Snapshot(w)
}

func (l *learner) Restore(state []byte) error {
	l.model.busy.Lock()
	defer l.model.busy.Unlock()
	return l.trainer.Restore(state)
}

func (l *learner) Close() {
	l.model.busy.Lock()
	defer l.model.busy.Unlock()
	l.trainer.Close()
	l.model.device.ReleaseWorkspace() // generating needs a small part of what training did
}
