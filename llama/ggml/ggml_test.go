package ggml

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

func cpu(t testing.TB, threads int) *Device {
	t.Helper()
	devices := Devices()
	device, err := devices[len(devices)-1].Open(threads)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(device.Close)
	return device
}

func normals(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func TestProductsOfAnyShapeMatchPlainSums(t *testing.T) {
	device := cpu(t, 2)
	defer useAMX(HasAMX())
	for format, tolerance := range map[Format]float64{FormatF32: 1e-5, FormatBF16: 0.02, FormatInt8: 0.1} {
		if !format.Supported() {
			continue
		}
		property.Check(t, func(t *rapid.T) {
			useAMX(rapid.Bool().Draw(t, "as with AMX"))
			ins, outs, rows := rapid.IntRange(1, 700).Draw(t, "ins"), rapid.IntRange(1, 200).Draw(t, "outs"), rapid.IntRange(1, 130).Draw(t, "rows")
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			w, x := normals(random, ins*outs), normals(random, ins*rows)
			buffer := device.NewBuffer(2)
			defer buffer.Close()
			var smoothing []float32
			for format == FormatInt8 && rows%2 == 0 && len(smoothing) < ins {
				smoothing = append(smoothing, 0.5+random.Float32())
			}
			packed := buffer.Packed(format, ins, outs, smoothing)
			if err := buffer.Allocate("a matrix"); err != nil {
				t.Fatal(err)
			}
			weight := func(out, in int) float32 { return w[out*ins+in] }
			pack, width := packed.PackRows, ins
			if format != FormatInt8 && rapid.Bool().Draw(t, "by columns") {
				weight, pack, width = func(out, in int) float32 { return w[in*outs+out] }, packed.PackColumns, outs
			}
			for first := 0; first*width < len(w); first += PanelRows {
				pack(first, w[first*width:min(len(w), (first+PanelRows)*width)])
			}

			g := device.NewGraph(8)
			defer g.Close()
			product := func(x []float32) Tensor {
				return g.Keep(g.Tuned().Product(packed, g.Tuned().Narrow(g.Floats(x, ins, len(x)/ins), packed)))
			}
			all, alone := product(x), product(x[:ins])
			if err := g.Compute(t.Context()); err != nil {
				t.Fatal(err)
			}
			got := Read[float32](all)
			for i, value := range got {
				want := 0.0
				for in := range ins {
					want += float64(weight(i%outs, in)) * float64(x[i/outs*ins+in])
				}
				if !(math.Abs(float64(value)-want) <= tolerance*(math.Sqrt(float64(ins))+4)) {
					t.Fatalf("format %d: element %d is %v, want %v", format, i, value, want)
				}
			}
			if !slices.Equal(Read[float32](alone), got[:outs]) {
				t.Fatalf("format %d: a row alone gives other bits than in a batch", format)
			}
		})
	}
}

func TestBackwardKernelsAreNotRunOverTheirOperands(t *testing.T) {
	g := cpu(t, 1).NewGraph(32)
	defer g.Close()
	// Results of operations, since only those are ever overwritten.
	value := func(values ...float32) Tensor { return g.Scale(g.Floats(values, len(values)), 1) }
	softmax, norm := g.Keep(g.SoftmaxBack(value(1, 0), value(0.25, 0.75), 1)), g.Keep(g.RMSNormBack(value(1, 0), value(1, 1), 0))
	if err := g.Compute(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := slices.Concat(Read[float32](softmax), Read[float32](norm)); !slices.Equal(got, []float32{0.1875, -0.1875, 0.5, -0.5}) {
		t.Errorf("gradients %v", got)
	}
}

func TestMoreThanTheFreeMemoryIsAnError(t *testing.T) {
	device := cpu(t, 1)
	buffer := device.NewBuffer(1)
	defer buffer.Close()
	buffer.Tensor(F32, 1<<20, 1<<22)
	g := device.NewGraph(4)
	defer g.Close()
	g.Count(1<<20, 1<<22)
	for _, err := range []error{buffer.Allocate("a table"), g.Compute(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), "would take 17592.19 GB") {
			t.Errorf("error %v", err)
		}
	}
}

func TestACancelledGraphDoesNotSpoilTheNext(t *testing.T) {
	device := cpu(t, 2)
	sum := func(ctx context.Context) (float32, error) {
		g := device.NewGraph(4)
		defer g.Close()
		total := g.Keep(g.SumRows(g.Count(5)))
		if err := g.Compute(ctx); err != nil {
			return 0, err
		}
		return Read[float32](total)[0], nil
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sum(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
	if total, err := sum(t.Context()); total != 10 || err != nil {
		t.Errorf("total %v, error %v", total, err)
	}
}
