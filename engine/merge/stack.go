package merge

import (
	"fmt"
	"io"
	"math"
	"slices"

	"tipster/engine/gguf"
	"tipster/llama/ggml"
	"tipster/lm"
)

// Stack writes to out, by rename, one adapter of base that does what earlier and then the LoRA file at
// latest do. earlier may be nil. Where both change a matrix their ranks are joined, so nothing is lost.
func Stack(out string, base Base, earlier *Adapter, latest string) error {
	file, err := gguf.Open(latest)
	if err != nil {
		return err
	}
	defer file.Close()
	updates, err := readUpdates(file)
	if err != nil {
		return fmt.Errorf("%s: %w", latest, err)
	}
	if earlier != nil {
		updates = slices.Concat(earlier.updates, updates)
	}
	tensors, err := joined(updates)
	if err != nil {
		return err
	}
	hash, err := identify(base, tensors)
	if err != nil {
		return err
	}
	w := gguf.NewWriter()
	w.CopyMetadata(file)
	w.SetFloat32(alphaKey, 0) // a scale of 1 at every rank
	w.SetString(baseNameKey, base.Name)
	w.SetString(baseHashKey, base.SHA256)
	w.SetString(hashKey, hash)
	for _, t := range tensors {
		w.AddTensor(t.name, t.kind, t.shape, t.write)
	}
	return w.WriteFile(out)
}

// joined gives one A and one B for each matrix.
func joined(updates []update) ([]tensor, error) {
	var matrices []string
	byMatrix := map[string][]update{}
	for _, u := range updates {
		if byMatrix[u.matrix] == nil {
			matrices = append(matrices, u.matrix)
		}
		byMatrix[u.matrix] = append(byMatrix[u.matrix], u)
	}
	var tensors []tensor
	for _, matrix := range matrices {
		parts, rank := byMatrix[matrix], 0
		ins, outs := parts[0].ins, parts[0].outs
		for _, u := range parts {
			if u.ins != ins || u.outs != outs {
				return nil, fmt.Errorf("the adapters are of different models: they disagree on the shape of %s", matrix)
			}
			rank += u.rank
		}
		tensors = append(tensors,
			tensor{matrix + suffixA, gguf.F32, []int{ins, rank}, func(out io.Writer) error { return writeA(out, parts) }},
			tensor{matrix + suffixB, gguf.F32, []int{rank, outs}, func(out io.Writer) error { return writeB(out, parts, rank) }})
	}
	return tensors, nil
}

// writeA puts the parts' rows one under another.
func writeA(out io.Writer, parts []update) error {
	for _, u := range parts {
		a, err := u.floats(u.a)
		if err != nil {
			return err
		}
		if err := writeFinite(out, a, u.a.Name); err != nil {
			return err
		}
	}
	return nil
}

// writeB puts the parts' columns side by side, each times its scale.
func writeB(out io.Writer, parts []update, rank int) error {
	whole, first := make([]float32, parts[0].outs*rank), 0
	for _, u := range parts {
		b, err := u.floats(u.b)
		if err != nil {
			return err
		}
		for row := range u.outs {
			for i, value := range b[row*u.rank:][:u.rank] {
				whole[row*rank+first+i] = value * u.scale
			}
		}
		first += u.rank
	}
	return writeFinite(out, whole, parts[0].b.Name)
}

func writeFinite(out io.Writer, values []float32, name string) error {
	if !finite(largest(values)) {
		return fmt.Errorf("the adapter's %s is not saved: %w", name, lm.ErrNotFinite)
	}
	_, err := out.Write(ggml.Bytes(values))
	return err
}

// largest is the greatest magnitude, or NaN if there is one: without their signs, floats sort as their bits do.
func largest(values []float32) float32 {
	var bits uint32
	for _, value := range values {
		bits = max(bits, math.Float32bits(value)&^(1<<31))
	}
	return math.Float32frombits(bits)
}

func finite(magnitude float32) bool { return magnitude <= math.MaxFloat32 }
