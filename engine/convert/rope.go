package convert

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"tipster/engine/gguf"
)

const (
	plainRope  = "default"
	llama3Rope = "llama3"
)

// rope is the settings of the rotary position embedding.
type rope struct {
	Type        string  `json:"rope_type"`
	OldType     string  `json:"type"`
	Theta       float64 `json:"rope_theta"`
	RotaryShare float64 `json:"partial_rotary_factor"`

	// Llama 3 divides a frequency by Factor if it turns fewer than LowTurns times in
	// OriginalContext, leaves it if more than HighTurns, and blends the two in between.
	Factor          float64 `json:"factor"`
	LowTurns        float64 `json:"low_freq_factor"`
	HighTurns       float64 `json:"high_freq_factor"`
	OriginalContext float64 `json:"original_max_position_embeddings"`
}

func (r rope) check(arch architecture) error {
	switch {
	case r.Theta <= 0:
		return fmt.Errorf("rope_theta is %v; restore the model's own config.json", r.Theta)
	case r.RotaryShare != 1:
		return errors.New("partial_rotary_factor cannot be converted; " + useGGUF)
	case r.Type == plainRope:
		return nil
	case r.Type != llama3Rope || !arch.ropeFactors:
		return fmt.Errorf("%q rope scaling is not supported for %s; remove it if it was added only for long inputs, or %s", r.Type, arch.name, useGGUF)
	case r.Factor <= 0 || r.LowTurns <= 0 || r.HighTurns <= r.LowTurns || r.OriginalContext <= 0:
		return errors.New("llama3 rope scaling needs factor, original_max_position_embeddings, and low_freq_factor below high_freq_factor; restore the model's own config.json")
	}
	return nil
}

// addDivisors stores Llama 3's scaling as llama.cpp wants it: what each frequency is divided by.
func (r rope) addDivisors(w *gguf.Writer, headSize int) {
	if r.Type != llama3Rope {
		return
	}
	divisors := make([]float32, headSize/2)
	for i := range divisors {
		frequency := math.Pow(r.Theta, -float64(2*i)/float64(headSize))
		turns := r.OriginalContext * frequency / (2 * math.Pi)
		kept := min(max((turns-r.LowTurns)/(r.HighTurns-r.LowTurns), 0), 1)
		divisors[i] = float32(1 / (kept + (1-kept)/r.Factor))
	}
	w.AddTensor("rope_freqs.weight", gguf.F32, []int{len(divisors)}, func(out io.Writer) error {
		return binary.Write(out, le, divisors)
	})
}
