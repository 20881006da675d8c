package ggml

import (
	"math/rand/v2"
	"runtime"
	"testing"
)

// BenchmarkLimit gives what no workload can beat: the rate of large products alone, and the rate at which
// products of one row read their weights from memory.
func BenchmarkLimit(b *testing.B) {
	const side = 2048
	for _, c := range []struct {
		name           string
		format         Format
		rows, matrices int
	}{{"int8", FormatInt8, 384, 32}, {"bf16", FormatBF16, 384, 16}, {"f32", FormatF32, 384, 8}, {"memory", TrainingFormat(), 1, 96}} {
		b.Run(c.name, func(b *testing.B) {
			if !c.format.Supported() {
				b.Skip("this CPU has no such products")
			}
			device, random := cpu(b, runtime.GOMAXPROCS(0)), rand.New(rand.NewPCG(1, 0))
			buffer := device.NewBuffer(c.matrices)
			defer buffer.Close()
			matrices := make([]Packed, c.matrices)
			for i := range matrices {
				matrices[i] = buffer.Packed(c.format, side, side, nil)
			}
			if err := buffer.Allocate("matrices"); err != nil {
				b.Fatal(err)
			}
			panel, x := normals(random, PanelRows*side), normals(random, c.rows*side)
			for _, w := range matrices {
				for first := 0; first < side; first += PanelRows {
					w.PackRows(first, panel)
				}
			}
			for b.Loop() {
				g := device.NewGraph(c.matrices + 2)
				narrowed := g.Tuned().Narrow(g.Floats(x, side, c.rows), matrices[0])
				for _, w := range matrices {
					g.Tuned().Product(w, narrowed)
				}
				if err := g.Compute(b.Context()); err != nil {
					b.Fatal(err)
				}
				g.Close()
			}
			perSecond := float64(b.N*c.matrices*side) / b.Elapsed().Seconds()
			b.ReportMetric(perSecond*float64(2*c.rows*side)/1e12, "Top/s")
			b.ReportMetric(perSecond*float64(c.format.rowBytes(side))/1e9, "GB/s")
		})
	}
}
