package run

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"
)

// Replace writes a file whole or not at all. It then removes what a kill left of an earlier write,
// which renameio names ".NAME" and a long number.
func Replace(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, content, 0o666, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	partial := regexp.MustCompile(`^\.` + regexp.QuoteMeta(strings.ToValidUTF8(filepath.Base(path), "")) + `\d{12,}$`)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if partial.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return nil
}
