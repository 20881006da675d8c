package convert

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"tipster/engine/gguf"
)

// Shapes lists the models that Random can make.
func Shapes() []string { return slices.Sorted(maps.Keys(shapes)) }

// CheckShape refuses a name that Shapes does not list.
func CheckShape(name string) error {
	if _, known := shapes[name]; !known {
		return fmt.Errorf("there is no random model of shape %q; choose one of %s", name, strings.Join(Shapes(), ", "))
	}
	return nil
}

// Random writes a model with random weights. A shape always gives the same bytes.
func Random(ctx context.Context, shapeName, out string, progress Progress) error {
	if err := CheckShape(shapeName); err != nil {
		return err
	}
	s := shapes[shapeName]
	return model{
		config:     s.config,
		vocabulary: s.madeUpVocabulary(),
		typeOf:     func(parameter) gguf.Type { return s.weights },
		fill: func(w io.Writer, p parameter) error {
			return writeRandom(w, p, p.storedAs(s.weights), shapeName)
		},
	}.write(ctx, out, progress)
}

// distribution keeps activations near 1, attention uneven, and the logits' spread near 2, so that
// a mistake in any part of a transformer shows in its output.
func (p parameter) distribution() (mean, deviation float64) {
	keepsScale := 1 / math.Sqrt(float64(p.shape[0]))
	switch {
	case strings.HasSuffix(p.name, "norm.weight"):
		return 1, 0.2
	case strings.HasSuffix(p.name, ".bias"):
		return 0, 0.3
	case p.source == embeddingName || p.source == headName:
		return 0, 2 * keepsScale
	case p.rotated:
		return 0, 1.3 * keepsScale
	}
	return 0, keepsScale
}

// writeRandom draws uniform numbers, which are several times cheaper than normal ones.
func writeRandom(out io.Writer, p parameter, elements gguf.Type, shapeName string) error {
	seed := sha256.Sum256([]byte(shapeName + "/" + p.name))
	source := rand.NewPCG(le.Uint64(seed[:]), le.Uint64(seed[8:]))
	mean, deviation := p.distribution()
	scale := deviation * math.Sqrt(3) / math.MaxInt32
	var row []byte
	for range p.rows() {
		row = row[:0]
		for range p.shape[0] {
			// The conversion forbids a fused multiply-add, which would round differently on some CPUs.
			bits := math.Float32bits(float32(mean + float64(scale*float64(int32(source.Uint64())))))
			if elements == gguf.BF16 {
				row = le.AppendUint16(row, uint16(bits>>16))
			} else {
				row = le.AppendUint32(row, bits)
			}
		}
		if _, err := out.Write(row); err != nil {
			return err
		}
	}
	return nil
}
