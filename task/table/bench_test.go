package table

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// BenchmarkMillionRows reads rows of about 100 bytes. The target is 2 s for each form.
func BenchmarkMillionRows(b *testing.B) {
	const count = 1_000_000
	text := func(i int) string {
		return fmt.Sprintf("Parcel %d came late, the box was open and nobody answered when I called about it", i*7919)
	}
	lines := func(header, layout string) []byte {
		content := []byte(header)
		for i := range count {
			content = fmt.Appendf(content, layout, text(i), i%5)
		}
		return content
	}
	csv := func() []byte { return lines("text,label\n", "%q,%d\n") }
	for name, content := range map[string]func() []byte{
		"a.csv":     csv,
		"a.csv.gz":  func() []byte { return gzipped(csv()) },
		"a.csv.zst": func() []byte { return zstded(csv()) },
		"a.tsv":     func() []byte { return lines("text\tlabel\n", "%s\t%d\n") },
		"a.jsonl":   func() []byte { return lines("", `{"text":%q,"label":%d}`+"\n") },
		"a.json":    func() []byte { return append(lines("[", `{"text":%q,"label":%d},`), "{}]"...) },
		"a.parquet": func() []byte {
			rows := make([]labelled, count)
			for i := range rows {
				rows[i] = labelled{text(i), new(int64(i % 5))}
			}
			return parquetOf(rows, parquet.Compression(&parquet.Snappy))
		},
	} {
		b.Run(name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), name)
			check(b, os.WriteFile(path, content(), 0o600))
			b.ReportAllocs()
			for b.Loop() {
				if got, err := Read(path, hints); err != nil || len(got.Rows) != count {
					b.Fatal(err)
				}
			}
		})
	}
}
