package task

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// Run one case at a time for its own peak: the process's never falls.
func BenchmarkLoadMillionRows(b *testing.B) {
	const input = "\"review %[1]d, which is about as long as a sentence in a review of a film tends to be\","
	for _, c := range []struct {
		name, target string
		labels       []string
	}{
		{"label", "%[2]d", []string{"bad", "okay", "good"}},
		{"number", "so it is %[1]d #### %[1]d", nil},
		{"rouge", "a few words on review %[1]d", nil},
		{"countdown", "", nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			var content strings.Builder
			header, row := "text,target\n", input+c.target+"\n"
			if c.name == "countdown" {
				header, row = "nums,target\n", "%[1]d 19 35,%[2]d\n"
			}
			content.WriteString(header)
			for i := range 1_000_000 {
				fmt.Fprintf(&content, row, i, i%3)
			}
			spec := Spec{Data: writeFile(b, "big.csv", content.String()), Labels: c.labels}
			content.Reset()
			for b.Loop() {
				mustLoad(b, spec)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "peak-MiB")
		})
	}
}
