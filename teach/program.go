package teach

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	shellWord        = regexp.MustCompile(`'[^']*'|"[^"]*"|[^\s;|&<>()]+`)
	scriptExtensions = strings.Fields(".py .sh .bash .js .mjs .cjs .ts .rb .pl .lua .r .jl .php .go .java .jar .awk .jq")
)

// hashProgram identifies the code of an exec verifier: the scripts that its command names or, if there
// are none, the file that it starts. Other files are left out, as the program may write to them.
// It gives "" for a command with no such file.
func hashProgram(command string) string {
	words := shellWord.FindAllString(command, -1)
	for i, word := range words {
		words[i] = strings.Trim(word, `'"`)
	}
	files := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !isScript(word) })
	if len(files) == 0 && len(words) > 0 && strings.Contains(words[0], "/") {
		files = words[:1]
	}
	var code []byte
	for _, path := range files {
		code = append(code, readStart(path, 1<<30)...)
	}
	if len(code) == 0 {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(code, []byte("\r\n"), []byte("\n"))))
}

func isScript(path string) bool {
	start := string(readStart(path, 2))
	return start == "#!" || start != "" && slices.Contains(scriptExtensions, strings.ToLower(filepath.Ext(path)))
}

// readStart gives nothing for a word that is not a plain file's name. If the program needs it, it will say so.
func readStart(path string, most int64) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, most))
	return start
}
