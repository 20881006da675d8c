package engine

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"

	"tipster/engine/store"
	"tipster/llama/ggml"
)

// Check is one comparison of SelfCheck.
type Check struct {
	Name         string
	Error, Limit float64
}

// Passed is false for an Error that is NaN.
func (c Check) Passed() bool { return c.Error <= c.Limit }

var (
	cpuModels = []string{"random:tiny-qwen2"}
	// Between them, the quick ones have every operation, both kinds of rotation, and BF16 and F32 weights.
	quickModels = []string{"random:probe", "random:tiny-llama"}
	fullModel   = "random:qwen2.5-0.5b"
)

// SelfCheck generates, scores and trains with the given options, at the largest batches that they allow,
// and compares the results with the CPU's in F32. With no model named it uses random ones.
func SelfCheck(ctx context.Context, opts Options, models ...string) ([]Check, error) {
	where, err := place(opts)
	switch {
	case err != nil:
		return nil, err
	case len(models) > 0:
	case where.device.GPU:
		models = append(append(models, quickModels...), fullModel)
	default:
		models = cpuModels
	}
	return selfCheck(ctx, models, where, opts)
}

func selfCheck(ctx context.Context, models []string, where placement, opts Options) (all []Check, err error) {
	// The reference is the other form of the graph, wherever the CPU has both.
	exact := Options{Device: "cpu", Precision: "f32", Threads: opts.Threads}
	if where.tuned {
		exact.Device = StockCPU
	}
	reference, err := place(exact)
	if err != nil {
		return nil, err
	}
	for _, name := range models {
		if where.device.GPU && opts.Progress != nil {
			opts.Progress("checking "+where.device.Name+" (its kernels may take minutes to compile, once)", 0, 0)
		}
		checks, err := compareModel(ctx, name, where, reference, opts)
		if err != nil {
			return all, err
		}
		for _, check := range checks {
			check.Name = name + ": " + check.Name
			all = append(all, check)
		}
	}
	return all, nil
}

func compareModel(ctx context.Context, name string, where, exact placement, opts Options) ([]Check, error) {
	tested, err := openAt(ctx, name, where, opts)
	if err != nil {
		return nil, err
	}
	defer tested.Close()
	reference, err := openAt(ctx, name, exact, opts)
	if err != nil {
		return nil, err
	}
	defer reference.Close()
	return compare(ctx, tested, reference)
}

// gpuVerdicts names the remembered passes. A failure is not remembered, so a mended card is tried again.
const gpuVerdicts = "gpu"

// trust refuses a GPU that has not passed the quick check with this driver and this build.
func trust(ctx context.Context, where placement, opts Options) error {
	if !where.device.GPU {
		return nil
	}
	_, err := store.Remember(gpuVerdicts, fingerprint(where), func() (string, error) {
		where.libllama = false
		checks, err := selfCheck(ctx, quickModels, where, opts)
		for _, c := range checks {
			if !c.Passed() {
				return "", fmt.Errorf("it disagrees with the CPU (%s: error %.2g, limit %.2g)", c.Name, c.Error, c.Limit)
			}
		}
		return "passed", err
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s (%s) is not used, because its first check failed: %w; run tipster doctor for the details, or give --device cpu",
			where.device.Name, where.device.Description, err)
	}
	return err
}

// fingerprint is all that a verdict depends on. A part that cannot be read is left out.
func fingerprint(where placement) string {
	driver, _ := os.ReadFile("/proc/driver/nvidia/version")
	build, _ := debug.ReadBuildInfo()
	_, memory := where.device.Memory()
	text := fmt.Sprintln(where.device.Name, where.device.Description, memory, where.format, string(driver), ggml.Version(), ggml.Commit(), build)
	if path, err := os.Executable(); err == nil { // a build with uncommitted changes has no version of its own
		if info, err := os.Stat(path); err == nil {
			text += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return text
}
