package report

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tipster/run"
)

// deepest is how far below a folder its runs are looked for. A study's are at TASK/ROW/seed-N.
const deepest = 4

// findRuns gives each run once, in the order given. A folder that is not a run stands for the runs in it.
func findRuns(paths []string) (dirs []string, err error) {
	seen := map[string]bool{}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil {
			return nil, fmt.Errorf("there is no run to read: %w", err)
		} else if !info.IsDir() {
			return nil, fmt.Errorf("%s is a file; give the folder of a run or a study", path)
		}
		found, err := runsIn(path, deepest)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("%s holds no run, as there is no %s in it; give the --out of a `tipster teach`, `tipster tune` or `tipster study`", path, run.ManifestFile)
		}
		for _, dir := range found {
			if place, _ := filepath.EvalSymlinks(absolute(dir)); !seen[place] {
				seen[place], dirs = true, append(dirs, dir)
			}
		}
	}
	return dirs, nil
}

func runsIn(dir string, depth int) (dirs []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == run.ManifestFile }) {
		return []string{dir}, nil // earlier attempts inside it are not runs of their own
	}
	for _, entry := range entries {
		below := filepath.Join(dir, entry.Name())
		if info, err := os.Stat(below); err != nil || !info.IsDir() || depth == 0 || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		found, err := runsIn(below, depth-1)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, found...)
	}
	return dirs, nil
}

// namesOf drops the start that the folders' paths share: a report is passed on, and need not show it.
func namesOf(dirs []string) []string {
	paths := make([][]string, len(dirs))
	for i, dir := range dirs {
		paths[i] = strings.Split(filepath.ToSlash(absolute(dir)), "/")
	}
	shared := 0
	for !slices.ContainsFunc(paths, func(p []string) bool { return len(p) == shared+1 || p[shared] != paths[0][shared] }) {
		shared++
	}
	if strings.HasPrefix(paths[0][shared], "seed-") { // a study's cell is known by its task and row
		shared = max(0, shared-2)
	}
	names := make([]string, len(dirs))
	for i, path := range paths {
		names[i] = strings.Join(path[shared:], "/")
	}
	return names
}

func absolute(path string) string {
	if whole, err := filepath.Abs(path); err == nil {
		return whole
	}
	return path
}
