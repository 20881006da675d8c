package gguf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

func writes(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func reopen(t rapid.TB, w *Writer, path string) *File {
	t.Helper()
	if err := w.WriteFile(path); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestMetadataRoundTrips(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.gguf")
	property.Check(t, func(t *rapid.T) {
		text, count := rapid.String().Draw(t, "text"), rapid.Uint32().Draw(t, "count")
		number, truth := rapid.Float32().Draw(t, "number"), rapid.Bool().Draw(t, "truth")
		texts, ints := rapid.SliceOf(rapid.String()).Draw(t, "texts"), rapid.SliceOf(rapid.Int32()).Draw(t, "ints")
		w := NewWriter()
		w.SetBool("text", true) // to be replaced
		w.SetString("text", text)
		w.SetFloat32s("floats", []float32{number})
		w.SetUint32("count", count)
		w.SetFloat32("number", number)
		w.SetBool("truth", truth)
		w.SetStrings("texts", texts)
		w.SetInt32s("ints", ints)
		f := reopen(t, w, path)
		defer f.Close()

		if got, ok := f.String("text"); !ok || got != text {
			t.Errorf("String = %q, %t", got, ok)
		}
		if got, ok := f.Int("count"); !ok || got != int(count) {
			t.Errorf("Int = %d, %t", got, ok)
		}
		if got, ok := f.Float("number"); !ok || got != float64(number) {
			t.Errorf("Float = %v, %t", got, ok)
		}
		if got, ok := f.Bool("truth"); !ok || got != truth {
			t.Errorf("Bool = %t, %t", got, ok)
		}
		if got, ok := f.Strings("texts"); !ok || !slices.Equal(got, texts) {
			t.Errorf("Strings = %q, %t", got, ok)
		}
		if got, ok := f.Ints("ints"); !ok || fmt.Sprint(got) != fmt.Sprint(ints) {
			t.Errorf("Ints = %d, %t", got, ok)
		}
		for _, key := range []string{"text", "floats", "count", "number", "truth", "texts", "ints", "absent"} {
			if got := gettersThatAnswer(f, key); len(got) > 1 || len(got) == 1 && got[0] != key {
				t.Errorf("%s is also read as %v", key, got)
			}
		}
	})
}

func gettersThatAnswer(f *File, key string) []string {
	answers := map[string]bool{}
	_, answers["text"] = f.String(key)
	_, answers["count"] = f.Int(key)
	_, answers["number"] = f.Float(key)
	_, answers["truth"] = f.Bool(key)
	_, answers["texts"] = f.Strings(key)
	_, answers["ints"] = f.Ints(key)
	maps.DeleteFunc(answers, func(_ string, ok bool) bool { return !ok })
	return slices.Collect(maps.Keys(answers))
}

func TestIntReadsEveryWidth(t *testing.T) {
	want := map[kind]int{kindUint8: 255, kindInt8: -1, kindUint16: 65535, kindInt16: -1, kindUint32: 1<<32 - 1, kindInt32: -1, kindInt64: -1}
	w := NewWriter()
	for k, width := range widths {
		w.set(fmt.Sprint(k), value{kind: k, encoded: bytes.Repeat([]byte{0xFF}, width)})
	}
	f := reopen(t, w, filepath.Join(t.TempDir(), "m.gguf"))
	defer f.Close()
	for k := range widths {
		if got, ok := f.Int(fmt.Sprint(k)); ok != (want[k] != 0) || ok && got != want[k] {
			t.Errorf("kind %d: Int = %d, %t; want %d", k, got, ok, want[k])
		}
	}
}

func TestTensorsRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.gguf")
	types := slices.Sorted(maps.Keys(layouts))
	property.Check(t, func(t *rapid.T) {
		w := NewWriter()
		var want []Tensor
		for i, elements := range rapid.SliceOfN(rapid.SampledFrom(types), 0, 5).Draw(t, "types") {
			shape := rapid.SliceOfN(rapid.IntRange(1, 3), 1, maxDimensions).Draw(t, "blocks")
			size := layouts[elements].bytes
			for _, length := range shape {
				size *= length
			}
			shape[0] *= layouts[elements].elements
			want = append(want, Tensor{Name: fmt.Sprint("t", i), Type: elements, Shape: shape, Size: int64(size)})
			w.AddTensor(want[i].Name, elements, shape, writes(bytes.Repeat([]byte{byte(i + 1)}, size)))
		}
		f := reopen(t, w, path)
		defer f.Close()

		if len(f.Tensors()) != len(want) {
			t.Fatalf("%d tensors, want %d", len(f.Tensors()), len(want))
		}
		for i, tensor := range want {
			got, _ := f.Tensor(tensor.Name)
			if got.Type != tensor.Type || !slices.Equal(got.Shape, tensor.Shape) || got.Offset%defaultAlignment != 0 {
				t.Fatalf("got %+v, want %+v", got, tensor)
			}
			if data, err := io.ReadAll(f.Data(got)); err != nil || !bytes.Equal(data, bytes.Repeat([]byte{byte(i + 1)}, int(tensor.Size))) {
				t.Fatalf("%s holds %v, %v", got.Name, data, err)
			}
		}
	})
}

func TestFailedWriteLeavesTheOldFile(t *testing.T) {
	four := writes(make([]byte, 4))
	for want, add := range map[string]func(*Writer){
		"needs 8":     func(w *Writer) { w.AddTensor("b", F32, []int{2}, four) },
		"named \"a\"": func(w *Writer) { w.AddTensor("a", F32, []int{1}, four) },
		"whole Q8_0":  func(w *Writer) { w.AddTensor("b", 8, []int{33}, four) },
		"longer than": func(w *Writer) { w.AddTensor(strings.Repeat("b", 64), F32, []int{1}, four) },
		"no data": func(w *Writer) {
			w.AddTensor("b", F32, []int{1}, func(io.Writer) error { return errors.New("no data") })
		},
	} {
		path := fileHolding(t, []byte("old"))
		w := NewWriter()
		w.AddTensor("a", F32, []int{1}, four)
		add(w)
		if err := w.WriteFile(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		left, _ := os.ReadDir(filepath.Dir(path))
		if data, _ := os.ReadFile(path); string(data) != "old" || len(left) != 1 {
			t.Errorf("%s: the file holds %q, among %v", want, data, left)
		}
	}
}

func BenchmarkOpenLargeVocabulary(b *testing.B) {
	tokens := make([]string, 150_000)
	for i := range tokens {
		tokens[i] = fmt.Sprint("token", i)
	}
	w := NewWriter()
	w.SetStrings("tokenizer.ggml.tokens", tokens)
	w.SetStrings("tokenizer.ggml.merges", tokens)
	path := filepath.Join(b.TempDir(), "m.gguf")
	reopen(b, w, path).Close()
	for b.Loop() {
		f, err := Open(path)
		if err != nil {
			b.Fatal(err)
		}
		f.Close()
	}
}
