package gguf

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func fileHolding(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "m.gguf")
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// sample ends with the last byte of a tensor, not with padding.
func sample(t testing.TB, edit func(*Writer)) []byte {
	t.Helper()
	w := NewWriter()
	w.SetString("name", "sample")
	w.SetStrings("tokens", []string{"a", "bc"})
	w.SetInt32s("types", []int32{1, 3})
	w.AddTensor("first", F16, []int{3}, writes(make([]byte, 6)))
	w.AddTensor("final", F32, []int{4, 2}, writes(make([]byte, 32)))
	if edit != nil {
		edit(w)
	}
	var file bytes.Buffer
	if err := w.encode(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestOpenRefuses(t *testing.T) {
	// patched overwrites the bytes that come skip bytes after a marker.
	patched := func(marker string, skip int, with ...byte) []byte {
		data := sample(t, nil)
		copy(data[bytes.Index(data, []byte(marker))+len(marker)+skip:], with)
		return data
	}
	huge := le.AppendUint64(nil, 1<<62)
	for name, c := range map[string]struct {
		data []byte
		want string
	}{
		"empty":          {nil, "is empty"},
		"text":           {[]byte("hello there"), "not a GGUF file;"},
		"safetensors":    {append(le.AppendUint64(nil, 80), `{"a":{}}`...), "safetensors"},
		"LFS pointer":    {[]byte("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"},
		"web page":       {[]byte("\n<!DOCTYPE html><html>"), "HTML"},
		"PyTorch":        {[]byte("PK\x03\x04...."), "PyTorch"},
		"config":         {[]byte(`{"vocab_size": 3}`), "JSON"},
		"version 1":      {patched(magic, 0, 1), "version 1"},
		"version 4":      {patched(magic, 0, 4), "version 4"},
		"big-endian":     {patched(magic, 0, 0, 0, 0, 3), "big-endian"},
		"tensor count":   {patched(magic, 4, huge...), "claims 4611686018427387904 tensors"},
		"key count":      {patched(magic, 12, huge...), "claims 4611686018427387904 keys"},
		"string length":  {patched("name", 4, huge...), "bytes in one string"},
		"array length":   {patched("tokens", 8, huge...), "items in one array"},
		"value type":     {patched("name", 0, 99), "has type 99"},
		"nested array":   {patched("tokens", 4, byte(kindArray)), "has type 9"},
		"dimensions":     {patched("first", 0, 9), "9 dimensions"},
		"row length":     {patched("first", 4, huge...), "impossible"},
		"element type":   {patched("first", 12, 4), "retired"},
		"offset":         {patched("final", 24, 0), "offset 0, not 32"},
		"repeated name":  {bytes.Replace(sample(t, nil), []byte("final"), []byte("first"), 1), "two tensors"},
		"repeated key":   {sample(t, func(w *Writer) { w.keys = append(w.keys, "name") }), "repeated"},
		"alignment":      {sample(t, func(w *Writer) { w.SetUint32("general.alignment", 0) }), "alignment"},
		"part of splits": {sample(t, func(w *Writer) { w.SetUint32("split.count", 3) }), "llama-gguf-split --merge"},
	} {
		t.Run(name, func(t *testing.T) {
			path := fileHolding(t, c.data)
			if _, err := Open(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error()[len(path):], c.want) {
				t.Errorf("got %v, want the path and %q", err, c.want)
			}
		})
	}
}

func TestOpenRefusesWhatIsNoFile(t *testing.T) {
	dir := t.TempDir()
	if _, err := Open(filepath.Join(dir, "absent.gguf")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "is a folder") {
		t.Errorf("a folder gave %v", err)
	}
}

func parse(data []byte) (*File, error) {
	f := &File{}
	return f, f.readHeader(bytes.NewReader(data), int64(len(data)))
}

func TestEveryCutIsNoticed(t *testing.T) {
	whole := sample(t, nil)
	if _, err := parse(whole); err != nil {
		t.Fatal(err)
	}
	for size := 1; size < len(whole); size++ {
		if _, err := parse(whole[:size]); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Errorf("the first %d of %d bytes gave %v", size, len(whole), err)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add(sample(f, nil))
	f.Add(sample(f, func(w *Writer) { w.SetUint32("general.alignment", 32) }))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := parse(data)
		if err != nil {
			return
		}
		for _, tensor := range file.Tensors() {
			if tensor.Offset < 0 || tensor.Size < 1 || tensor.Offset+tensor.Size > int64(len(data)) || slices.Min(tensor.Shape) < 1 {
				t.Errorf("%+v is not inside a file of %d bytes", tensor, len(data))
			}
		}
		for key, v := range file.metadata {
			if answers := gettersThatAnswer(file, key); len(answers) > 1 {
				t.Errorf("%+v is read as %v", v, answers)
			}
		}
	})
}
