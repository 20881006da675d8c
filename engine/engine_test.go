package engine

import (
	"io"
	"math"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"tipster/engine/gguf"
	"tipster/internal/testmodel"
	"tipster/llama/ggml"
	"tipster/lm"
)

func TestTheSameWeightsAreLoadedOnce(t *testing.T) {
	student, teacher := open(t, tinyModels[0], Options{}), open(t, tinyModels[0], Options{})
	if student.resident != teacher.resident {
		t.Fatal("two handles have a copy each")
	}
	var calls sync.WaitGroup
	for _, m := range []*Model{student, teacher} {
		calls.Go(func() {
			if _, err := m.Generate(t.Context(), branching()); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	student.Close()
	if replies := must(teacher.Generate(t.Context(), branching()))(t); len(replies[0].IDs) != 20 {
		t.Errorf("after the other handle closed: %+v", replies[0])
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, opts := range map[string]Options{
		`no device "tpu"`:    {Device: "tpu"},
		`precision is "fp4"`: {Precision: "fp4"},
		"threads is -1":      {Threads: -1},
		"no int8 products":   {Device: StockCPU, Precision: "int8"},
	} {
		if _, err := Open(t.Context(), tinyModels[0], opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

// altered writes tiny-llama again, without the named tensor, and with whatever change then sets.
func altered(t *testing.T, without string, change func(*gguf.Writer)) string {
	source, w := testmodel.Open(t, testmodel.Path(t, "random:tiny-llama")), gguf.NewWriter()
	w.CopyMetadata(source)
	for _, tensor := range source.Tensors() {
		if tensor.Name != without {
			w.AddTensor(tensor.Name, tensor.Type, tensor.Shape, func(out io.Writer) error {
				_, err := io.Copy(out, source.Data(tensor))
				return err
			})
		}
	}
	change(w)
	path := filepath.Join(t.TempDir(), "model.gguf")
	if err := w.WriteFile(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func addVector(name string, n int, value func(i int) float32) func(*gguf.Writer) {
	return func(w *gguf.Writer) {
		w.AddTensor(name, gguf.F32, []int{n}, func(out io.Writer) error {
			values := make([]float32, n)
			for i := range values {
				values[i] = value(i)
			}
			_, err := out.Write(ggml.Bytes(values))
			return err
		})
	}
}

func TestAModelThatWouldRunWronglyIsRefused(t *testing.T) {
	const norm = "blk.1.ffn_norm.weight"
	one := func(int) float32 { return 1 }
	set := func(key string, n uint32) func(*gguf.Writer) { return func(w *gguf.Writer) { w.SetUint32(key, n) } }
	for want, path := range map[string]string{
		`architecture is "gemma"`:      altered(t, "", func(w *gguf.Writer) { w.SetString("general.architecture", "gemma") }),
		"metadata is not that":         altered(t, "", set("llama.rope.freq_base", 10000)),
		"wholly rotated":               altered(t, "", set("llama.rope.dimension_count", 8)),
		"block_count is missing":       altered(t, "", set("llama.block_count", 0)),
		"not that of a working model":  altered(t, "", set("llama.attention.head_count_kv", 7)),
		"has no tensor " + norm:        altered(t, norm, func(*gguf.Writer) {}),
		"has shape [8] where [256 1]":  altered(t, norm, addVector(norm, 8, one)),
		"tensor extra.weight that":     altered(t, "", addVector("extra.weight", 8, one)),
		"weights or its adapter are d": altered(t, norm, addVector(norm, 256, func(int) float32 { return float32(math.NaN()) })),
	} {
		for _, device := range []string{"cpu", StockCPU} {
			m, err := Open(t.Context(), path, Options{Device: device})
			if err == nil {
				_, err = m.Generate(t.Context(), []lm.Request{sampled([]int32{1}, 2, 0)})
				m.Close()
			}
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: error %v, want %q", device, err, want)
			}
		}
	}
}

func TestLlama3FrequencyDivisorsMatchLibllama(t *testing.T) {
	pairs := open(t, "random:tiny-llama", Options{}).weights.Heads.Size / 2
	path := altered(t, "", addVector("rope_freqs.weight", pairs, func(i int) float32 { return 1 + float32(i) }))
	for _, opts := range exactOptions {
		m := open(t, path, opts)
		atMost(t, "the distance from libllama", openOracle(t, m, "").distance(must(m.Generate(t.Context(), branching()[1:]))(t)), 1e-4)
	}
}
