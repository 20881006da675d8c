package merge

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tipster/engine/gguf"
	"tipster/engine/merge/mergetest"
	"tipster/llama/ggml"
)

const (
	matrix    = "blk.0.attn_q.weight"
	ins, outs = 40, 2*panelRows + 5
)

var someBase = Base{Name: "owner/name", SHA256: "abc"}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

// writeBase has one matrix that adapters change and one that they leave, with weights within spread of 0.
func writeBase(t *testing.T, kind gguf.Type, spread float32, rows int) string {
	w, random := gguf.NewWriter(), rand.New(rand.NewPCG(1, 0))
	w.SetString("general.architecture", "llama")
	w.SetStrings("tokenizer.ggml.tokens", []string{"a", "b"})
	for _, name := range []string{matrix, "token_embd.weight"} {
		values := make([]float32, ins*rows)
		for i := range values {
			values[i] = spread * (2*random.Float32() - 1)
		}
		w.AddTensor(name, kind, []int{ins, rows}, func(out io.Writer) error {
			_, err := out.Write(ggml.Type(kind).Encode(values))
			return err
		})
	}
	path := filepath.Join(t.TempDir(), "base.gguf")
	check(t, w.WriteFile(path))
	return path
}

func stack(t *testing.T, base Base, loras ...string) (a *Adapter) {
	t.Helper()
	for _, lora := range loras {
		path := filepath.Join(t.TempDir(), "adapter.gguf")
		err := Stack(path, base, a, lora)
		check(t, err)
		a, err = Open(path)
		check(t, err)
		t.Cleanup(a.Close)
	}
	return a
}

func values(t *testing.T, path, name string) ([]float32, gguf.Type) {
	t.Helper()
	file, err := gguf.Open(path)
	check(t, err)
	defer file.Close()
	stored, _ := file.Tensor(name)
	raw, err := io.ReadAll(file.Data(stored))
	check(t, err)
	decoded := make([]float32, stored.Shape[0]*stored.Shape[1])
	ggml.Type(stored.Type).Decode(decoded, raw)
	return decoded, stored.Type
}

func TestMergeMatchesADirectSum(t *testing.T) {
	for name, c := range map[string]struct {
		kind, want       gguf.Type
		weights, adapter float32
	}{
		"F32":                {gguf.F32, gguf.F32, 1, 0.1},
		"F16":                {gguf.F16, gguf.F16, 1, 0.1},
		"BF16":               {gguf.BF16, gguf.F16, 1, 0.02},
		"weights past F16":   {gguf.BF16, gguf.F32, 1e5, 10},
		"an update past F16": {gguf.F16, gguf.F32, 1, 300},
		"weights too small":  {gguf.BF16, gguf.F32, 1e-7, 1e-4},
		"nothing but zeros":  {gguf.BF16, gguf.F16, 0, 0},
		"no update":          {gguf.BF16, gguf.F16, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			base, out := writeBase(t, c.kind, c.weights, outs), filepath.Join(t.TempDir(), "merged.gguf")
			loras := []string{mergetest.LoRA(t, base, 3, c.adapter, 1), mergetest.LoRA(t, base, 5, c.adapter, 2)}
			adapter := stack(t, someBase, loras...)
			check(t, adapter.Merge(t.Context(), base, out, Options{Threads: 1}))

			want, _ := values(t, base, matrix)
			for _, lora := range loras {
				a, _ := values(t, lora, matrix+suffixA)
				b, _ := values(t, lora, matrix+suffixB)
				for i, rank := 0, len(a)/ins; i < len(want); i++ {
					for r := range rank {
						want[i] += 2 * b[i/ins*rank+r] * a[r*ins+i%ins]
					}
				}
			}
			got, kind := values(t, out, matrix)
			if kind != c.want {
				t.Errorf("the matrix is %v, want %v", kind, c.want)
			}
			limit := float64(largest(want)) * map[gguf.Type]float64{gguf.F32: 1e-6, gguf.F16: 1.0 / 2048}[kind]
			for i := range want {
				if !(math.Abs(float64(got[i]-want[i])) <= limit) {
					t.Fatalf("weight %d is %v, want %v", i, got[i], want[i])
				}
			}

			before, _ := values(t, base, "token_embd.weight")
			if after, kind := values(t, out, "token_embd.weight"); kind != c.kind || !bytes.Equal(ggml.Bytes(before), ggml.Bytes(after)) {
				t.Error("a matrix that the adapter leaves has changed")
			}
			first := readFile(t, out)
			check(t, adapter.Merge(t.Context(), base, out, Options{Threads: 3}))
			if !bytes.Equal(first, readFile(t, out)) || !bytes.Contains(first, []byte("tokenizer.ggml.tokens")) {
				t.Error("the bytes depend on the threads, or the metadata is lost")
			}
		})
	}
}

func TestAFailedMergeWritesNothing(t *testing.T) {
	base, dir := writeBase(t, gguf.BF16, 1, outs), t.TempDir()
	out, adapter := filepath.Join(dir, "merged.gguf"), stack(t, someBase, mergetest.LoRA(t, base, 2, 1, 1))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, err := range map[string]error{
		"does not fit": adapter.Merge(t.Context(), writeBase(t, gguf.BF16, 1, outs+1), out, Options{}),
		"not finite":   stack(t, someBase, mergetest.LoRA(t, base, 2, 1e30, 1)).Merge(t.Context(), base, out, Options{}),
		"canceled":     adapter.Merge(cancelled, base, out, Options{}),
		"different":    Stack(out, someBase, adapter, mergetest.LoRA(t, writeBase(t, gguf.F32, 1, 3), 2, 1, 1)),
		"not pairs":    Stack(out, someBase, nil, base),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v was left", left)
	}
}

func TestTheHashIsOfTheWeightsAlone(t *testing.T) {
	base := writeBase(t, gguf.F32, 1, outs)
	lora := mergetest.LoRA(t, base, 2, 1, 1)
	hash := stack(t, someBase, lora).SHA256
	if want := "13503df912a770771138233b41e44cc8ce66d7a434a04ffa9d0c32ae51ae68ac"; hash != want {
		t.Errorf("the hash is %s, but stored adapters and runs hold %s", hash, want)
	}
	if stack(t, Base{"/elsewhere.gguf", someBase.SHA256}, lora).SHA256 != hash {
		t.Error("it depends on the base's name")
	}
	if stack(t, Base{someBase.Name, "abd"}, lora).SHA256 == hash || stack(t, someBase, mergetest.LoRA(t, base, 2, 1, 2)).SHA256 == hash {
		t.Error("another base, or another adapter, has the same hash")
	}
}

// No changed byte may give other weights unnoticed. The base's name and the padding are not weights.
func TestDamageIsNoticed(t *testing.T) {
	base, dir := writeBase(t, gguf.F32, 1, 2), t.TempDir()
	lora := mergetest.LoRA(t, base, 1, 1, 1)
	if _, err := Open(lora); !errors.Is(err, ErrNoBase) {
		t.Errorf("a plain adapter gave %v", err)
	}
	sound := stack(t, someBase, lora)
	path, out := filepath.Join(dir, "damaged.gguf"), filepath.Join(dir, "merged.gguf")
	check(t, sound.Merge(t.Context(), base, out, Options{}))
	whole, want := readFile(t, sound.Path()), readFile(t, out)
	for i := range whole {
		changed := bytes.Clone(whole)
		changed[i] ^= 0x41
		check(t, os.WriteFile(path, changed, 0o644))
		a, err := Open(path)
		if err != nil {
			if !strings.Contains(err.Error(), path) {
				t.Errorf("byte %d: %v does not name the file", i, err)
			}
			continue
		}
		check(t, a.Merge(t.Context(), base, out, Options{}))
		if a.Close(); a.SHA256 != sound.SHA256 || !bytes.Equal(readFile(t, out), want) {
			t.Errorf("byte %d changed the model unnoticed", i)
		}
	}
}
