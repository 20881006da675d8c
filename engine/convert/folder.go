package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The files of a Hugging Face folder.
const (
	configName           = "config.json"
	generationConfigName = "generation_config.json"
	tokenizerName        = "tokenizer.json"
	tokenizerConfigName  = "tokenizer_config.json"
	specialTokensName    = "special_tokens_map.json"
	templateName         = "chat_template.jinja"
	weightsName          = "model.safetensors"
	indexName            = "model.safetensors.index.json"
)

// What to do about a folder that cannot be converted.
const (
	fetchAgain     = "download or copy it again"
	useUnquantized = "give the unquantized model, or a quantized GGUF of it"
	useGGUF        = "give a GGUF of this model, such as llama.cpp's convert_hf_to_gguf.py makes"
)

// SettingsFiles lists the small files that a conversion reads, where a model has them.
func SettingsFiles() []string {
	return []string{configName, generationConfigName, tokenizerName, tokenizerConfigName, specialTokensName, templateName, indexName}
}

// WeightFiles says which of a model's files hold its weights. dir needs only the SettingsFiles, and
// the error is the one that converting them would give, so nothing large is downloaded in vain.
func WeightFiles(dir string, files []string) ([]string, error) {
	source, err := readFolder(dir, files)
	return source.weightFiles, err
}

// folder is all of a model but its weights.
type folder struct {
	config      config
	vocabulary  vocabulary
	weightFiles []string
}

func readFolder(dir string, files []string) (f folder, err error) {
	if err := checkContents(files); err != nil {
		return f, fmt.Errorf("%s: %w", dir, err)
	}
	if f.config, err = readConfig(dir); err != nil {
		return f, err
	}
	if f.vocabulary, err = readVocabulary(dir, f.config.Vocabulary); err != nil {
		return f, err
	}
	f.weightFiles = []string{weightsName}
	if !slices.Contains(files, weightsName) {
		f.weightFiles, err = readShardNames(filepath.Join(dir, indexName))
	}
	return f, err
}

func checkContents(files []string) error {
	has := func(pattern string) bool {
		return slices.ContainsFunc(files, func(file string) bool {
			matched, _ := filepath.Match(pattern, file) // the patterns below are well formed
			return matched
		})
	}
	switch hasWeights := has(weightsName) || has(indexName); {
	case hasWeights && has(configName):
		if !has(tokenizerName) {
			return errors.New("it has no tokenizer.json; save one beside the weights with transformers' tokenizer.save_pretrained")
		}
		return nil
	case has("adapter_config.json"):
		return errors.New("it holds a PEFT adapter, not a whole model; merge it into its base with merge_and_unload() and save that")
	case has("*.gguf"):
		return errors.New("it holds GGUF files, not a transformers model; give the path of one .gguf file on this machine")
	case !has(configName):
		return errors.New("it has no config.json, so it is not a Hugging Face model; give the folder that holds config.json and model.safetensors")
	case has("pytorch_model*.bin"):
		return errors.New("its weights are pytorch_model.bin, and only safetensors are read; load it and save it again with transformers' save_pretrained")
	}
	return fmt.Errorf("it has neither %s nor %s; download its weights", weightsName, indexName)
}

func readShardNames(path string) ([]string, error) {
	var index struct {
		Shards map[string]string `json:"weight_map"`
	}
	if err := readJSON(path, &index); err != nil {
		return nil, err
	}
	shards := slices.Compact(slices.Sorted(maps.Values(index.Shards)))
	if len(shards) == 0 {
		return nil, fmt.Errorf("%s lists no weights; %s", path, fetchAgain)
	}
	for _, shard := range shards {
		if !filepath.IsLocal(shard) || strings.ContainsAny(shard, `/\`) {
			return nil, fmt.Errorf("%s names the shard %q, which is not a file beside it; save the model again", path, shard)
		}
	}
	return shards, nil
}

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return unreadable(path, data, err)
	}
	return nil
}

func readOptionalJSON[T any](path string, into *T) error {
	if err := readJSON(path, into); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// unreadable explains why the file that begins with start could not be parsed.
func unreadable(path string, start []byte, cause error) error {
	if strings.HasPrefix(string(start), "version https://git-lfs") {
		return fmt.Errorf("%s is a Git LFS pointer; run `git lfs pull` to fetch the file itself", path)
	}
	return fmt.Errorf("%s is cut off or damaged: %w; %s", path, cause, fetchAgain)
}
