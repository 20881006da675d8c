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
	Runner                     string
}

// The runners that Info names.
const (
	GraphRunner    = "graph"    // tipster's own, which can also train
	LibllamaRunner = "libllama" // for any other architecture
)

// Info describes the model.
func (m *Model) Info() Info {
	info := Info{
		Path: m.file.Path, SHA256: m.key.sha256, Context: m.context, Vocabulary: m.tokenizer.Size(),
		Device: m.device.Name, Threads: m.device.Threads,
		Runner: LibllamaRunner, Kernels: describeKernels(false), Precision: "as stored",
	}
	info.Architecture, _ = m.file.String("general.architecture")
	if m.libllama == nil {
		backend := m.weights.Backend
		info.Runner, info.Kernels = GraphRunner, describeKernels(backend.Tuned)
		for name, format := range precisions {
			if format == backend.Format && (backend.Tuned || format == ggml.FormatF32) {
				info.Precision = name
			}
		}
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

// Hash implements lm.Hashed.
func (m *Model) Hash() string { return m.key.sha256 }

func describeKernels(tuned bool) string {
	if !tuned {
		return "stock ggml"
	}
	switch own := "tipster's for " + ggml.InstructionSet(); {
	case ggml.HasAMX():
		return own + ", and oneDNN's with AMX"
	case ggml.FormatBF16.Supported():
		return own + " with VNNI and bf16, and oneDNN's for F32"
	case ggml.FormatInt8.Supported():
		return own + " with VNNI, and oneDNN's for F32"
	default:
		return own + ", and oneDNN's for F32"
	}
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
