package gguf

import (
	"bytes"
	"errors"
	"strings"
)

// checkMagic looks at a file's first bytes, and says what they are when they are not GGUF.
func checkMagic(start []byte) error {
	text := strings.ToLower(string(bytes.TrimSpace(start)))
	var instead string
	switch {
	case strings.HasPrefix(magic, string(start[:min(len(start), len(magic))])):
		return nil
	case len(start) > 9 && le.Uint32(start[4:]) == 0 && string(start[8:10]) == `{"`:
		instead = " but safetensors weights; give the folder that holds them and config.json"
	case strings.HasPrefix(text, "version https://git-lfs"):
		instead = " but a Git LFS pointer; run `git lfs pull` to fetch the file itself"
	case strings.HasPrefix(text, "<!doctype html"), strings.HasPrefix(text, "<html"):
		instead = " but an HTML page; download it from its raw link (on Hugging Face, /resolve/ in place of /blob/)"
	case strings.HasPrefix(text, "pk\x03\x04"):
		instead = " but a zip archive or a PyTorch checkpoint; give a .gguf file, or a Hugging Face folder with safetensors weights"
	case strings.HasPrefix(text, "{"):
		instead = " but JSON; give a .gguf file, or the model's whole folder"
	default:
		instead = "; give a .gguf file, or " + fetchAgain + " if it should be one"
	}
	return errors.New("not a GGUF file" + instead)
}
