package table

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// alignedName matches a stem, then the ending of a file of inputs, or of targets and their number.
var alignedName = regexp.MustCompile(`(?i)^(.+)\.(?:(src|source|orig)|(tgt|target|simp)(?:\.(\d{1,3}))?)$`)

const unnumbered = -1

// alignedSet is files whose lines belong together by number.
type alignedSet struct {
	stem    string // empty if the path names no such file
	source  string
	targets []string
}

func (s alignedSet) named() bool    { return s.stem != "" }
func (s alignedSet) complete() bool { return s.source != "" && len(s.targets) > 0 }

// findAligned looks for the set that path is one of, or is the stem of.
func findAligned(path string) (alignedSet, error) {
	var set alignedSet
	folder, name := filepath.Split(path)
	plain, _ := splitPacking(name)
	info, err := os.Stat(path)
	stem := name
	if err == nil && !info.IsDir() {
		match := alignedName.FindStringSubmatch(plain)
		if match == nil {
			return set, nil
		}
		stem, set.stem = match[1], folder+match[1]
	}
	entries, _ := os.ReadDir(filepath.Join(folder, ".")) // reading the path itself reports what is wrong
	sources, targets := map[int]string{}, map[int]string{}
	for _, entry := range entries {
		plain, _ := splitPacking(entry.Name())
		match := alignedName.FindStringSubmatch(plain)
		if match == nil || match[1] != stem {
			continue
		}
		number, side := unnumbered, targets
		if match[2] != "" {
			side = sources
		} else if match[4] != "" {
			number, _ = strconv.Atoi(match[4])
		}
		// Entries are sorted, so a file comes before its packed copies.
		earlier, _ := splitPacking(side[number])
		if earlier != "" && earlier != folder+plain {
			return set, &Error{Path: path, Cause: fmt.Sprintf("both %s and %s fit; move one away", side[number], folder+entry.Name())}
		}
		if earlier == "" || entry.Name() == name {
			side[number] = folder + entry.Name()
		}
	}
	numbers := slices.Sorted(maps.Keys(targets))
	for i, number := range numbers {
		switch {
		case i > 0 && numbers[0] == unnumbered:
			return set, &Error{Path: path, Cause: fmt.Sprintf("both %s and %s fit; move one away", targets[unnumbered], targets[number])}
		case i > 0 && number != numbers[i-1]+1:
			return set, &Error{Path: path, Cause: fmt.Sprintf("a file of references is missing between %s and %s", targets[numbers[i-1]], targets[number])}
		}
		set.targets = append(set.targets, targets[number])
	}
	set.source = sources[unnumbered]
	return set, nil
}

// readAlone reads a file that has a set's name and no partner: new inputs, or a table with a header.
func (s alignedSet) readAlone(path string, hints Hints) (*Table, error) {
	if hints.OneColumn && s.source != "" {
		return s.read(path, hints)
	}
	if t, err := readOne(path, hints); err == nil && t.HasHeader() {
		return t, nil
	}
	missing := "its targets, such as %[1]s.tgt or %[1]s.simp.0"
	if s.source == "" {
		missing = "its inputs, such as %[1]s.src or %[1]s.orig"
	}
	return nil, &Error{Path: path, Cause: fmt.Sprintf("there is no file of "+missing+"; put it in the same folder", s.stem)}
}

func (s alignedSet) read(path string, hints Hints) (*Table, error) {
	t := &Table{Path: path, Unit: "line", Columns: []Column{{Name: "input"}}}
	if len(s.targets) > 0 {
		t.Columns = append(t.Columns, Column{Name: "target", Nested: len(s.targets) > 1})
	}
	paths := append([]string{s.source}, s.targets...)
	files, err := t.readLineFiles(paths)
	if err != nil {
		return nil, err
	}
	lines := make([]string, len(files))
	for i := range files[0] {
		for file := range files {
			if lines[file] = files[file][i]; !hints.Verbatim {
				lines[file] = Trim(lines[file])
			}
		}
		full := slices.IndexFunc(lines, func(line string) bool { return line != "" })
		if full < 0 {
			continue
		}
		if empty := slices.Index(lines, ""); empty >= 0 {
			return nil, &Error{Path: paths[empty], Line: i + 1, Cause: "the line is empty, but not in " + paths[full] + "; fill it, or remove it from every file"}
		}
		if err := t.add(Row{Line: i + 1, Cells: alignedCells(lines)}, hints); err != nil {
			return nil, err
		}
	}
	return t.orNoRows()
}

// readLineFiles returns equally many lines of each file, and sets one checksum for them all.
func (t *Table) readLineFiles(paths []string) ([][]string, error) {
	var files [][]string
	var sums []byte
	size := 0
	for _, path := range paths {
		file := &Table{Path: path, Unit: "line"}
		content, err := readFile(path)
		if err != nil {
			return nil, err
		}
		sums = append(sums, checksum(content)...)
		if content, err = file.unpack(content); err != nil {
			return nil, err
		}
		if size += len(content); size > MaxFileBytes {
			return nil, t.tooLarge()
		}
		text, err := file.decode(content)
		if err != nil {
			return nil, err
		}
		text = strings.TrimRight(text, " \t\n")
		if err := file.checkSize(0, mostRows(text), len(paths)); err != nil {
			return nil, err
		}
		lines := strings.Split(text, "\n")
		if files = append(files, lines); len(lines) != len(files[0]) {
			return nil, file.Errorf(min(len(lines), len(files[0]))+1, "this file has %d lines but %s has %d; each line must go with the same line of the other", len(lines), paths[0], len(files[0]))
		}
	}
	t.SHA256 = checksum(sums)
	return files, nil
}

// alignedCells makes several references one JSON list.
func alignedCells(lines []string) []string {
	if len(lines) <= 2 {
		return slices.Clone(lines)
	}
	var list []byte
	for _, line := range lines[1:] {
		list = appendQuoted(append(list, ','), line)
	}
	return []string{lines[0], "[" + string(list[1:]) + "]"}
}
