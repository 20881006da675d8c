package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// architecture is how one family departs from the plain transformer.
type architecture struct {
	name          string // llama.cpp's
	pairedRope    bool   // llama.cpp rotates neighbouring rows of q and k, where transformers rotates halves
	ropeFactors   bool   // llama.cpp reads rope_freqs.weight
	qkvBias       bool
	qkNorm        bool
	squareQuery   bool // llama.cpp wants heads x head size to be the hidden size
	windowed      bool // sliding_window applies without use_sliding_window
	usualHeadSize int  // when config.json gives none; 0 is the hidden size over the heads
}

// architectures is keyed by transformers' class name.
var architectures = map[string]architecture{
	"LlamaForCausalLM":   {name: "llama", pairedRope: true, ropeFactors: true},
	"MistralForCausalLM": {name: "llama", pairedRope: true, ropeFactors: true, windowed: true},
	"Qwen2ForCausalLM":   {name: "qwen2", qkvBias: true, squareQuery: true},
	"Qwen3ForCausalLM":   {name: "qwen3", qkNorm: true, usualHeadSize: 128},
}

func findArchitecture(classes []string) (architecture, error) {
	for _, class := range classes {
		if a, ok := architectures[class]; ok {
			return a, nil
		}
	}
	known := strings.Join(slices.Sorted(maps.Keys(architectures)), ", ")
	return architecture{}, fmt.Errorf("its architecture is %q, and only %s can be converted; %s", strings.Join(classes, ", "), known, useGGUF)
}
