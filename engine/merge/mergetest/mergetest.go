// Package mergetest writes adapters for tests that train nothing.
package mergetest

import (
	"encoding/binary"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"tipster/engine/gguf"
)

// LoRA writes a random adapter for the matrices in the layers of a model's file, as a learner would
// save it. Its weights are uniform within spread of 0, and its scale is 2.
func LoRA(t testing.TB, model string, rank int, spread float32, seed uint64) string {
	t.Helper()
	base, err := gguf.Open(model)
	if err != nil {
		t.Fatal(err)
	}
	defer base.Close()
	w, random := gguf.NewWriter(), rand.New(rand.NewPCG(seed, 0))
	architecture, _ := base.String("general.architecture")
	w.SetString("general.architecture", architecture)
	w.SetString("general.type", "adapter")
	w.SetString("adapter.type", "lora")
	w.SetFloat32("adapter.lora.alpha", float32(2*rank))
	add := func(name string, ins, outs int) {
		w.AddTensor(name, gguf.F32, []int{ins, outs}, func(out io.Writer) error {
			values := make([]float32, ins*outs)
			for i := range values {
				values[i] = spread * (2*random.Float32() - 1)
			}
			return binary.Write(out, binary.LittleEndian, values)
		})
	}
	for _, matrix := range base.Tensors() {
		if strings.HasPrefix(matrix.Name, "blk.") && len(matrix.Shape) == 2 {
			add(matrix.Name+".lora_a", matrix.Shape[0], rank)
			add(matrix.Name+".lora_b", rank, matrix.Shape[1])
		}
	}
	path := filepath.Join(t.TempDir(), "lora.gguf")
	if err := w.WriteFile(path); err != nil {
		t.Fatal(err)
	}
	return path
}
