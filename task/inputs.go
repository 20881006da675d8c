package task

import (
	"path/filepath"
	"strings"

	"tipster/task/table"
)

// LoadInputs reads new inputs for the task that spec describes, in the file's order. They need no
// target and get none, except in Countdown, where it is part of the problem.
func LoadInputs(spec Spec, path string) (examples []Example, notes []string, err error) {
	spec.Reasoning = ""
	l, err := newLoader(spec)
	if err != nil {
		return nil, nil, err
	}
	l.inputsOnly = true
	file, err := l.readTable(path)
	if err != nil {
		return nil, nil, err
	}
	if err := l.read(test, file, true); err != nil {
		return nil, nil, err
	}
	l.placeSystemMessages()
	return l.given[test], l.Notes, nil
}

func (l *loader) needsTarget() bool {
	return l.spec.Verifier == "countdown" || !l.inputsOnly && !isOpen(l.spec.Verifier)
}

func (l *loader) hints() table.Hints {
	return table.Hints{Names: append(likelyColumns(l.spec), l.base.targets...), Values: l.spec.Labels, Line: l.base.line}
}

// readTable accepts a file of inputs alone where no target is needed.
func (l *loader) readTable(path string) (*table.Table, error) {
	hints := l.hints()
	if l.needsTarget() {
		return table.Read(path, hints)
	}
	if strings.EqualFold(filepath.Ext(path), ".txt") {
		// Taken a line at a time, a labelled file would show the student its answers.
		if file, err := table.Read(path, hints); err == nil && l.isLabelled(file) {
			return file, nil
		}
	}
	hints.OneColumn = true
	return table.Read(path, hints)
}

// isLabelled tells a table from lines of prose that happen to hold commas.
func (l *loader) isLabelled(file *table.Table) bool {
	if len(file.Columns) < 2 || len(file.Rows) < minInputs {
		return false
	}
	return len(l.labelColumns(file, allColumns(file))) > 0
}
