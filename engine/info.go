package engine

import (
	"tipster/llama/ggml"
)

// Info describes a model and how it runs.
type Info struct {
	Path, SHA256, Architecture string
	Parameters                 int64
	Context, Vocabulary        int
	Device, Precision, Kernels string
	Threads                    int
}

// Info describes the model.
func (m *Model) Info() Info {
	backend := m.weights.Backend
	info := Info{
		Path: m.file.Path, SHA256: m.key.sha256, Architecture: m.weights.Architecture,
		Context: m.weights.Context, Vocabulary: m.weights.Vocabulary,
		Device: m.device.Name, Kernels: describeKernels(backend.Tuned), Threads: m.device.Threads,
	}
	for name, format := range precisions {
		if format == backend.Format {
			info.Precision = name
		}
	}
	if !backend.Tuned && backend.Format != ggml.FormatF32 {
		info.Precision = "as stored"
	}
	for _, t := range m.file.Tensors() {
		n := int64(1)
		for _, length := range t.Shape {
			n *= int64(length)
		}
		info.Parameters += n
	}
	return info
}

func describeKernels(tuned bool) string {
	if !tuned {
		return "stock ggml"
	}
	return "oneDNN and " + ggml.InstructionSet()
}

// Usage counts the tokens of generating and scoring. Computed tokens are those that went through
// the model, so a shared prefix counts once.
type Usage struct {
	PromptTokens, ComputedTokens, GeneratedTokens int64
}

// Usage is the total since the weights were loaded.
func (m *Model) Usage() Usage {
	return Usage{m.promptTokens.Load(), m.computedTokens.Load(), m.generatedTokens.Load()}
}

// SystemInfo describes what the engine has to work with.
type SystemInfo struct {
	Libraries []Library
	Devices   []Device
	Kernels   string // of the CPU
}

// Library is a native library in use.
type Library struct{ Name, Version string }

// Device is a CPU or a GPU, with its memory in bytes.
type Device struct {
	Name, Description string
	GPU               bool
	Free, Total       uint64
}

// System describes this machine.
func System() SystemInfo {
	info := SystemInfo{
		Libraries: []Library{{"ggml", ggml.Version()}, {"oneDNN", ggml.OneDNNVersion()}},
		Kernels:   describeKernels(ggml.InstructionSet() != ""),
	}
	for _, d := range ggml.Devices() {
		free, total := d.Memory()
		info.Devices = append(info.Devices, Device{d.Name, d.Description, d.GPU, free, total})
	}
	return info
}
