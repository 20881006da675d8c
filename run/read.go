package run

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// Has reports whether the run in dir has the named file.
func Has(dir, name string) bool { return exists(filepath.Join(dir, name)) }

// Unfinished reports whether dir holds a run with no result, whose prompt may yet change.
func Unfinished(dir string) bool {
	return Has(dir, ManifestFile) && Has(dir, EventsFile) && !Has(dir, ResultFile)
}

// Earlier lists the folders of what the run in dir was each time that it finished before, oldest first.
func Earlier(dir string) (dirs []string) {
	for n := 1; ; n++ {
		path := filepath.Join(dir, earlierDir, fmt.Sprint(n))
		if !exists(path) {
			return dirs
		}
		dirs = append(dirs, path)
	}
}

// ReadJSON reads the named file of the run in dir.
func ReadJSON[Value any](dir, name string, value *Value) error {
	path := filepath.Join(dir, name)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
