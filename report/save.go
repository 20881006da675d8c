package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"tipster/internal/whole"
)

// Save writes the page to path, by rename. It replaces an earlier report, and no other file.
func (r *Report) Save(path string) error {
	if err := checkReplaceable(path, path, htmlOpening); err != nil {
		return err
	}
	var page bytes.Buffer
	if err := r.WriteHTML(&page); err != nil {
		return err
	}
	return replace(path, page.Bytes())
}

// SaveFigures writes each figure into dir as NAME.svg and NAME.csv, and gives the paths. It writes
// none if one would replace a file that is not a figure's.
func (r *Report) SaveFigures(dir string) (paths []string, err error) {
	var contents [][]byte
	for _, f := range r.Figures() {
		svg, csv := filepath.Join(dir, f.Name+".svg"), filepath.Join(dir, f.Name+".csv")
		// A CSV has no place for a mark, so it is known by the SVG beside it.
		if err := errors.Join(checkReplaceable(svg, svg, svgOpening), checkReplaceable(csv, svg, svgOpening)); err != nil {
			return nil, err
		}
		paths, contents = append(paths, svg, csv), append(contents, f.SVG, f.CSV)
	}
	for i, path := range paths {
		if err := replace(path, contents[i]); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// checkReplaceable allows a path that is free, or a plain file whose witness opens as ours do.
func checkReplaceable(path, witness, opening string) error {
	switch info, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%s cannot be written: %w", path, errors.Unwrap(err))
	case info.IsDir():
		return fmt.Errorf("%s is a folder; give the name of a file", path)
	case info.Mode().IsRegular() && opensWith(witness, opening):
		return nil
	}
	return fmt.Errorf("%s was not written by `tipster report`, and would be replaced; move it, or write elsewhere", path)
}

func opensWith(path, opening string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(opening))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == opening
}

func replace(path string, content []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = whole.WriteFile(path, content)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", path, err)
	}
	return nil
}
