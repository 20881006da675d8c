package table

import (
	"bytes"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

func gzipped(content []byte) []byte {
	var out bytes.Buffer
	writer := gzip.NewWriter(&out)
	_, _ = writer.Write(content)
	_ = writer.Close()
	return out.Bytes()
}

func zstded(content []byte) []byte {
	writer, _ := zstd.NewWriter(nil)
	return writer.EncodeAll(content, nil)
}

func TestPackedFiles(t *testing.T) {
	for ending, pack := range map[string]func([]byte) []byte{".gz": gzipped, ".zst": zstded} {
		joined := string(pack([]byte("text,label\na,yes\n"))) + string(pack([]byte("b,no\n")))
		wantTable(t, mustParse(t, "a.csv"+ending, joined, hints), []string{"text", "label"}, []string{"a", "yes"}, []string{"b", "no"})
		wantTable(t, mustParse(t, "a.json"+ending, string(pack([]byte(`[{"a":1}]`))), hints), []string{"a"}, []string{"1"})

		whole := pack(bytes.Repeat([]byte("a,yes\n"), 100))
		for size := 4; size < len(whole); size++ {
			_, err := Parse("a.csv"+ending, whole[:size], hints)
			wantError(t, err, "cut short")
		}
		_, err := Parse("a.csv"+ending, bytes.Repeat(pack(make([]byte, 1<<20)), MaxFileBytes>>20+1), hints)
		wantError(t, err, "limit of 512 MiB")
	}
}
