package lora

import (
	"encoding/binary"
	"fmt"
	"io"

	"tipster/engine/nn"
	"tipster/llama/ggml"
)

// A snapshot is the count of steps in so many little-endian bytes, then the tensors of trained.
const stepsSize = 8

func (t *Trainer) trained() []nn.Tensor { return []nn.Tensor{t.weights, t.m, t.v} }

// Snapshot writes all that the next step depends on, but for the gradient.
func (t *Trainer) Snapshot(w io.Writer) error {
	if err := binary.Write(w, binary.LittleEndian, uint64(t.steps)); err != nil {
		return err
	}
	for _, tensor := range t.trained() {
		if _, err := w.Write(ggml.Bytes(ggml.Read[float32](tensor))); err != nil {
			return err
		}
	}
	return nil
}

// Restore takes what Snapshot wrote.
func (t *Trainer) Restore(state []byte) error {
	size := 4 * t.size
	if want := stepsSize + len(t.trained())*size; len(state) != want {
		return fmt.Errorf("the snapshot has %d bytes, and one of this adapter has %d", len(state), want)
	}
	t.steps = int(binary.LittleEndian.Uint64(state))
	for i, tensor := range t.trained() {
		tensor.Write(0, state[stepsSize+i*size:][:size])
	}
	return nil
}
