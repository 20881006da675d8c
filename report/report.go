// Package report turns run folders into one HTML page, which needs no other file, no network and no
// script. It only reads the folders, and a run may still be going. docs/report.md describes the page.
package report

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"tipster/run"
)

// File is the name of the report in a run's or a study's folder.
const File = run.ReportFile

// mostInFull is how many runs a page shows in full. Of more, it shows the result and the prompt.
const mostInFull = 4

// Report is a page, ready to write.
type Report struct {
	Runs       []string // their folders
	Unfinished []string // those among them that have no result
	parts      []part
}

// Build reads the runs in the folders. A folder that is not a run, such as a study's, stands for the runs in it.
func Build(ctx context.Context, folders ...string) (*Report, error) {
	if len(folders) == 0 {
		return nil, errors.New("a report needs a run")
	}
	dirs, err := findRuns(folders)
	if err != nil {
		return nil, err
	}
	finals, err := readFinals(folders)
	if err != nil {
		return nil, err
	}
	r := &Report{Runs: dirs}
	var compared comparison
	for i, name := range namesOf(dirs) {
		run, err := readRecord(ctx, dirs[i], name)
		if err != nil {
			return nil, err
		}
		if run.result == nil {
			r.Unfinished = append(r.Unfinished, run.dir)
		}
		sections := []section{run.outcome(), run.notes(), run.prompt(len(dirs))}
		if len(dirs) <= mostInFull {
			details, err := run.details(ctx)
			if err != nil {
				return nil, err
			}
			sections = append(sections, details...)
		} else {
			sections[0].Figures, sections[0].Table, sections[0].Remarks = nil, nil, nil
			if len(finals) > 0 {
				sections = append(sections, run.training())
			}
		}
		id := ""
		if len(dirs) > 1 {
			id = fmt.Sprint("run-", i+1)
			compared.add(run, id)
		}
		r.parts = append(r.parts, newPart(id, name, run.subtitle(), sections))
	}
	if len(dirs) > 1 {
		r.parts = slices.Insert(r.parts, 0, newPart("", counted(len(dirs), "run")+" compared", "Each run follows the comparison.", compared.sections()))
	}
	r.parts = append(finals, r.parts...)
	return r, nil
}

func (r *record) details(ctx context.Context) ([]section, error) {
	if r.tunes() {
		return slices.Concat([]section{r.training(), r.passAt()}, r.breakdowns(), []section{r.changed(fixed), r.changed(broken), r.unchanged(), r.facts()}), nil
	}
	field, err := r.readField(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Concat(
		[]section{r.training(), r.passAt()}, r.breakdowns(),
		[]section{r.changed(fixed), r.changed(broken), r.finalists(), r.frontier(field), r.lineage(field), r.facts()},
	), nil
}

// newPart leaves out the empty sections, and starts the names of the rest and of their figures with its own.
func newPart(id, title, subtitle string, sections []section) part {
	sections = slices.DeleteFunc(sections, func(s section) bool { return s.Title == "" })
	own := func(name string) string { return strings.TrimPrefix(id+"-"+name, "-") }
	for i := range sections {
		s := &sections[i]
		s.ID = own(s.ID)
		for j := range s.Figures {
			s.Figures[j].Name = own(s.Figures[j].Name)
		}
	}
	return part{own("top"), title, subtitle, sections}
}

// Figures gives the page's figures, in order.
func (r *Report) Figures() (figures []Figure) {
	for _, p := range r.parts {
		for _, s := range p.Sections {
			figures = append(figures, s.Figures...)
		}
	}
	return figures
}

// Write makes the report of the run or study in dir, and saves it there as File.
func Write(ctx context.Context, dir string) (path string, err error) {
	r, err := Build(ctx, dir)
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, File)
	return path, r.Save(path)
}
