package engine

import (
	"fmt"
	"runtime"
	"strings"

	"tipster/engine/scheduler"
	"tipster/llama/ggml"
)

// StockCPU is the device that runs a GPU's graph on the CPU, slowly, to check it.
const StockCPU = "cpu-stock"

// LibllamaSuffix after a device's name, as in cpu-libllama, has libllama run a model that the graph runner could.
const LibllamaSuffix = "-libllama"

const maxThreads = 512 // ggml's limit

// placement is Options, resolved for this machine.
type placement struct {
	device  ggml.DeviceInfo
	threads int
	limits  scheduler.Limits // of the graph runner, if memory allows
	tuned   bool
	format  ggml.Format
	// checkInt8 says that int8 replaces format for a model that stays faithful in it.
	checkInt8 bool
	// For libllama: it was asked for by name, with precision f32, or with int8, which it lacks.
	libllama, exact, askedInt8 bool
}

var precisions = map[string]ggml.Format{"int8": ggml.FormatInt8, "bf16": ggml.FormatBF16, "f32": ggml.FormatF32}

func place(opts Options) (placement, error) {
	if opts.Threads < 0 || opts.Threads > maxThreads {
		return placement{}, fmt.Errorf("threads is %d; give 1 to %d, or 0 for every core", opts.Threads, maxThreads)
	}
	name, libllama := strings.CutSuffix(strings.ToLower(opts.Device), LibllamaSuffix)
	device, err := findDevice(name)
	if err != nil {
		return placement{}, err
	}
	p := placement{device: device, threads: opts.Threads, format: ggml.FormatBF16, limits: cpuLimits}
	if device.GPU {
		p.limits = gpuLimits
	}
	p.tuned = !device.GPU && ggml.InstructionSet() != "" && name != StockCPU && !libllama
	p.libllama, p.exact, p.askedInt8 = libllama, opts.Precision == "f32", opts.Precision == "int8"
	if p.threads == 0 {
		p.threads = min(runtime.GOMAXPROCS(0), maxThreads)
	}
	if opts.Precision == "" || opts.Precision == "auto" {
		if p.tuned {
			p.format, p.checkInt8 = ggml.TrainingFormat(), ggml.FormatInt8.Supported()
		}
		return p, nil
	}
	var known bool
	if p.format, known = precisions[opts.Precision]; !known {
		return p, fmt.Errorf("precision is %q; give auto, int8, bf16 or f32", opts.Precision)
	}
	if p.tuned && !p.format.Supported() || !p.tuned && p.format == ggml.FormatInt8 {
		return p, fmt.Errorf("%s has no %s products; give precision=auto or f32", device.Description, opts.Precision)
	}
	return p, nil
}

func findDevice(name string) (ggml.DeviceInfo, error) {
	wanted := name
	if wanted == StockCPU {
		wanted = "cpu"
	}
	var names []string
	for _, d := range ggml.Devices() {
		have := strings.ToLower(d.Name)
		if wanted == "" || wanted == "auto" || wanted == have || wanted+"0" == have {
			return d, nil
		}
		names = append(names, have)
	}
	return ggml.DeviceInfo{}, fmt.Errorf("there is no device %q; give auto or one of: %s (a GPU needs its driver and a build made with CUDA=1)",
		name, strings.Join(names, ", "))
}
