package llama

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"tipster/engine/gguf"
)

// Sizes of libllama's fixed arrays.
const (
	maxLayers  = 512
	maxExperts = 512
)

// checkModel refuses a model whose metadata would fail an assertion when libllama loads it whole.
func checkModel(path string) error {
	file, err := gguf.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if isAdapter(file) {
		return fmt.Errorf("%s is an adapter, not a model; give the model that it was trained on", path)
	}
	if err := checkWhole(file); err != nil {
		return fmt.Errorf("%s: %w; use another build of the model", path, err)
	}
	return nil
}

func checkWhole(file *gguf.File) error {
	_, err := copyVocabulary(file)
	return cmp.Or(err, checkScores(file), checkHyperparameters(file))
}

var errWritesNoText = errors.New("it is an encoder, embedding or diffusion model, and tipster needs one that writes text " +
	"a token at a time; use a decoder-only chat model")

// CheckWritesText refuses a model whose metadata shows that it does not continue a text.
func CheckWritesText(file *gguf.File) error {
	architecture, _ := file.String("general.architecture")
	causal, stated := file.Bool(architecture + ".attention.causal")
	pooling, _ := file.Int(architecture + ".pooling_type")
	if stated && !causal || pooling > 0 || slices.Contains([]string{"t5", "t5encoder", "clip"}, architecture) {
		return errWritesNoText
	}
	return nil
}

func checkAdapter(path string) error {
	file, err := gguf.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if !isAdapter(file) {
		return fmt.Errorf("%s is not an adapter; give a LoRA saved as GGUF", path)
	}
	_, named := file.String("general.architecture")
	_, typed := file.String("adapter.type")
	if _, scaled := file.Float("adapter.lora.alpha"); !named || !typed || !scaled {
		return fmt.Errorf("%s lacks its architecture, type or alpha; save the adapter again", path)
	}
	return nil
}

func isAdapter(file *gguf.File) bool {
	kind, _ := file.String("general.type")
	return kind == "adapter"
}

// checkScores covers BPE, whose scores libllama reads although it has no use for them.
func checkScores(file *gguf.File) error {
	if _, misread := file.Strings(keyScores); misread {
		return errors.New("its token scores are not numbers")
	}
	return nil
}

func checkHyperparameters(file *gguf.File) error {
	architecture, _ := file.String("general.architecture")
	number := func(name string) int {
		n, _ := file.Int(architecture + "." + name)
		return n
	}
	if layers := number("block_count"); layers < 1 || layers > maxLayers {
		return fmt.Errorf("it has %d layers, not 1 to %d", layers, maxLayers)
	}
	if context := number("context_length"); context < 2 {
		return fmt.Errorf("its context is %d tokens", context)
	}
	experts, used := number("expert_count"), number("expert_used_count")
	groups, usedGroups := number("expert_group_count"), number("expert_group_used_count")
	if experts > maxExperts || used > experts || (used > 0) != (experts > 0) || groups >= max(experts, 1) ||
		groups > 1 && (experts%groups != 0 || usedGroups < 1 || usedGroups >= groups) {
		return fmt.Errorf("it uses %d of %d experts in %d groups", used, experts, groups)
	}
	if scaling, set := file.String(architecture + ".rope.scaling.type"); set && !slices.Contains([]string{"none", "linear", "yarn", "longrope"}, scaling) {
		return fmt.Errorf("its RoPE scaling %q is unknown", scaling)
	}
	return checkHeads(file, architecture)
}

// evenHeaded are the architectures known to want keys and values of one width, wholly rotated.
var evenHeaded = []string{"llama", "qwen2", "qwen3"}

// checkHeads passes a model that has no attention, or that counts its heads layer by layer.
func checkHeads(file *gguf.File, architecture string) error {
	even := slices.Contains(evenHeaded, architecture)
	heads, _ := file.Int(architecture + ".attention.head_count")
	if heads == 0 && !even {
		return nil
	}
	shared, set := file.Int(architecture + ".attention.head_count_kv")
	if heads < 1 || set && (shared < 1 || heads%shared != 0) {
		return fmt.Errorf("its %d query heads cannot share %d key heads", heads, shared)
	}
	hidden, _ := file.Int(architecture + ".embedding_length")
	width := hidden / heads
	if stated, set := file.Int(architecture + ".attention.key_length"); set {
		width = stated
	}
	if value, set := file.Int(architecture + ".attention.value_length"); even && (width < 2 || width%2 != 0 || set && value != width) {
		return fmt.Errorf("its keys are %d wide; that must be even, and the width of its values", width)
	}
	if rotated, set := file.Int(architecture + ".rope.dimension_count"); set && (rotated > width || even && rotated != width) {
		return fmt.Errorf("it rotates %d of a head's %d dimensions", rotated, width)
	}
	return nil
}
