package task

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"tipster/task/table"
	"tipster/verifier"
)

// Parts are what a Go program brings to a task, in place of a Spec's files and verifier. Each is optional.
type Parts struct {
	// Data is split as a Spec.Data is, less the splits that Val and Test give.
	Data, Val, Test []Row
	Verifier        *verifier.Custom
}

// Row is an example as a program has it. Only Input is always needed.
type Row struct {
	Input, Target string
	References    []string // several right answers, in place of Target
	Group         string   // to route by
	Reasoning     string   // a whole right reply that shows its working
}

// Build is Load with parts from a program. Its rows are checked and split as a file's are.
func Build(spec Spec, parts Parts) (*Task, error) {
	if own := parts.Verifier; own != nil {
		if spec.Verifier != "" && spec.Verifier != own.Name() {
			return nil, fmt.Errorf("the task has two verifiers, %s and %s; leave Spec.Verifier empty", spec.Verifier, own.Name())
		}
		spec.Verifier = own.Name()
	}
	return load(spec, func(l *loader) error {
		l.custom = parts.Verifier
		if parts.Data == nil && parts.Val == nil && parts.Test == nil {
			return l.readFiles()
		}
		return l.takeRows(parts)
	})
}

func (l *loader) takeRows(parts Parts) (err error) {
	switch spec := l.spec; {
	case cmp.Or(spec.Data, spec.Val, spec.Test, spec.Input, spec.Target) != "":
		return errors.New("the task has rows in memory, and its Spec names files or columns too; give one or the other")
	case spec.Verifier == "countdown":
		return errors.New("the countdown verifier takes its problems from a file, or generates them; give no rows")
	case len(parts.Data)+len(parts.Val)+len(parts.Test) == 0:
		return errors.New("there are no examples; Parts.Data is empty")
	}
	names := [splitCount]string{"Data", "Val", "Test"}
	for split, rows := range [splitCount][]Row{parts.Data, parts.Val, parts.Test} {
		if l.given[split], err = Examples(names[split], rows); err != nil {
			return err
		}
	}
	for e := range l.given.all() {
		if e.Target == "" && l.needsTarget() {
			return e.errorf("the target is empty; fill it in or remove the row")
		}
	}
	l.Name, l.spec.Reasoning = cmp.Or(l.Name, "custom"), "Reasoning" // so that it is checked, as a named column is
	return nil
}

// Examples checks rows, and trims them as cells are trimmed. Errors call the rows name, and count from 1.
func Examples(name string, rows []Row) ([]Example, error) {
	examples := make([]Example, len(rows))
	for i, row := range rows {
		c := verifier.Case{Input: table.Trim(row.Input), Target: table.Trim(row.Target)}
		for _, reference := range row.References {
			if reference = table.Trim(reference); reference != "" {
				c.References = append(c.References, reference)
			}
		}
		both := c.Target != "" && c.References != nil
		if c.References != nil {
			c.Target = c.References[0]
		}
		e := NewExample(c)
		e.File, e.Row, e.Group, e.Reasoning = name+table.InMemory, i+1, table.Trim(row.Group), table.Trim(row.Reasoning)
		switch texts := append([]string{e.Input, e.Target, e.Group, e.Reasoning}, e.References...); {
		case e.Input == "":
			return nil, e.errorf("the input is empty; fill it in or remove the row")
		case both:
			return nil, e.errorf("there are both a Target and References; put every right answer in References")
		case slices.ContainsFunc(texts, func(text string) bool { return len(text) > table.MaxCellBytes }):
			return nil, e.errorf("a text is longer than the limit of %d MiB", table.MaxCellBytes>>20)
		case slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) }):
			return nil, e.errorf("a text is not UTF-8")
		}
		examples[i] = e
	}
	return examples, nil
}

// newVerifier gives, for a run that a program's function scored, a verifier that says so when it is used.
func (l *loader) newVerifier(options verifier.Options) (verifier.Verifier, error) {
	name, isCustom := strings.CutPrefix(l.spec.Verifier, verifier.CustomKind+":")
	if !isCustom {
		return verifier.New(l.spec.Verifier, options)
	}
	return cmp.Or(l.custom, verifier.NewCustom(name, nil)), nil
}

// DescribeUnjudged is Describe for a task whose replies will not be scored. It needs no rubric or program.
func DescribeUnjudged(spec Spec) (*Task, error) {
	if isOpen(spec.Verifier) {
		spec.Verifier = "exact" // like those, it never ends a reply early
	}
	spec.Metric = ""
	return Describe(spec)
}
