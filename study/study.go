// Package study runs named rows of settings on several tasks and seeds, and sums the results up in
// one table. Read parses a study file, Plan makes its cells, Check finds what is wrong before any
// model is loaded, and Run carries the cells out. docs/studies.md describes the file.
package study

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"tipster/task/table"
	"tipster/teach"
)

// Study is a study file.
type Study struct {
	Path  string
	Tasks []*Task
	Rows  []*Row

	common []entry
}

// heading is what a task and a row have in common.
type heading struct {
	Name   string
	folder string
	*section
}

// Task is a [[task]].
type Task struct {
	heading
	columns []string // none: the task's own metric

	finalSamples, freshSamples int
	reference                  *Row // of the final tests; nil is the base prompt
}

// Row is a [[row]].
type Row struct {
	heading
	tasks  []string
	seeds  []uint64
	from   *Row
	report []string

	studentFrom *Row
	published   map[string]float64
}

// The figures that a row can report.
const (
	learned    = "learned"
	sampled    = "sampled"
	singleBest = "single-best"
)

// distill is the one method but fixed that can take another row's prompt.
const distill = "distill"

// longestName leaves a folder's name within what file systems take.
const longestName = 200

// Read reads a study file, and checks all that needs no other file.
func Read(path string) (*Study, error) {
	text, err := table.ReadText(path)
	if err != nil {
		return nil, err
	}
	sections, err := readSections(path, []byte(text))
	if err != nil {
		return nil, err
	}
	top, seeds, columns := sections[0], []uint64{0}, []string(nil)
	if err := cmp.Or(readSeeds(top, &seeds), readList(top, "columns", "names", &columns)); err != nil {
		return nil, err
	}
	s := &Study{Path: path, common: top.settings()}
	tasks, err := s.headings(sections, "task")
	if err != nil {
		return nil, err
	}
	for _, h := range tasks {
		t := &Task{heading: h, columns: columns}
		if err := readList(h.section, "columns", "names", &t.columns); err != nil {
			return nil, err
		}
		s.Tasks = append(s.Tasks, t)
	}
	rows, err := s.headings(sections, "row")
	if err != nil {
		return nil, err
	}
	for _, h := range rows {
		row := &Row{heading: h, tasks: names(s.Tasks), seeds: seeds, report: []string{learned}}
		if err := cmp.Or(s.readFrom(row), s.readStudentFrom(row), s.readRow(row), readPublished(row)); err != nil {
			return nil, err
		}
		s.Rows = append(s.Rows, row)
	}
	for _, t := range s.Tasks {
		if err := cmp.Or(s.readFinal(top, t), s.readFinal(t.section, t)); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func readSeeds(s *section, into *[]uint64) error {
	return readList(s, "seeds", "whole numbers, none negative", into)
}

// headings names the sections of one kind, and gives each a folder of its own.
func (s *Study) headings(sections []*section, kind string) (found []heading, _ error) {
	for _, section := range sections {
		if section.kind != kind {
			continue
		}
		h := heading{section: section}
		if err := section.readText("name", &h.Name); err != nil {
			return nil, err
		}
		words := strings.FieldsFunc(strings.ToLower(h.Name), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.Mc) })
		h.folder = strings.Join(words, "-")
		switch twin := slices.IndexFunc(found, func(other heading) bool { return other.folder == h.folder }); {
		case h.folder == "" || len(h.Name) > longestName || strings.ContainsFunc(h.Name, unicode.IsControl):
			return nil, errorAt(s.Path, h.line, "this %s needs a name: one line of at most %d bytes, with a letter or a digit", kind, longestName)
		case twin >= 0 && found[twin].Name == h.Name:
			return nil, errorAt(s.Path, h.line, "the %s on line %d is also named %q; rename one", kind, found[twin].line, h.Name)
		case twin >= 0:
			return nil, errorAt(s.Path, h.line, "the %ss %q and %q (line %d) would share the folder %s; rename one", kind, h.Name, found[twin].Name, found[twin].line, h.folder)
		}
		found = append(found, h)
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s has no [[%s]]; a study needs at least one task and one row", s.Path, kind)
	}
	return found, nil
}

// readFrom gives a row its source, whose tasks and seeds it has unless it names its own.
func (s *Study) readFrom(row *Row) (err error) {
	if row.from, err = s.rowAbove(row, "from"); row.from == nil {
		return err
	}
	row.tasks, row.seeds = row.from.tasks, row.from.seeds
	for _, e := range row.allEntries() {
		s := teach.Defaults()
		distills := e.apply(&s) == nil && s.Method == distill
		if slices.Contains([]string{"method", "prompt", "prompt_file", "manual"}, e.key) && !distills {
			return e.errorf("a row with from tests that row's prompt, or distills it, so it cannot set %s", e.key)
		}
	}
	return nil
}

func (s *Study) readRow(row *Row) error {
	err := cmp.Or(readSeeds(row.section, &row.seeds), readList(row.section, "tasks", "names", &row.tasks), readList(row.section, "report", "names", &row.report))
	if err != nil {
		return err
	}
	problem := cmp.Or(
		allAmong(row.tasks, names(s.Tasks), "task"),
		allAmong(slices.Sorted(maps.Keys(row.on)), row.tasks, "task"),
		allAmong(row.report, []string{learned, sampled, singleBest}, "figure to report"))
	if problem == nil && row.from != nil {
		of := fmt.Sprintf(" in the row %q named", row.from.Name)
		problem = cmp.Or(allAmong(row.tasks, row.from.tasks, "task"+of), allAmong(row.seeds, row.from.seeds, "seed"+of))
	}
	if source := row.studentFrom; problem == nil && source != nil {
		of := fmt.Sprintf(" in the row %q, whose student it takes, named", source.Name)
		if problem = allAmong(row.tasks, source.tasks, "task"+of); len(source.seeds) > 1 {
			problem = cmp.Or(problem, allAmong(row.seeds, source.seeds, "seed"+of))
		}
	}
	if problem != nil {
		return errorAt(s.Path, row.line, "the row %q: %w", row.Name, problem)
	}
	return nil
}
