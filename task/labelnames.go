package task

import (
	"slices"

	"tipster/task/table"
)

// nameTargets replaces numbers with the names that their column has for them. If other labels are
// given, the numbers stay, for those to name.
func (l *loader) nameTargets(split int, column table.Column) error {
	names := column.Labels
	for name, order := range l.base.numbering {
		if len(names) == 0 && table.NameKey(name) == table.NameKey(column.Name) {
			names = order
		}
	}
	if len(names) == 0 {
		return nil
	}
	examples := l.given[split]
	file := examples[0].File
	if len(l.spec.Labels) == 0 && (l.spec.Verifier == "" || l.spec.Verifier == "label") {
		l.spec.Labels, l.namesFromFile = names, true
		l.notef("%s: the labels' names are the file's own", file)
	}
	set, _ := givenLabels(l.spec.Labels) // prepareLabels reports a fault
	if len(set.names) > 0 {
		set.addAliases(l.base.aliases)
	}
	if set.byKey[unlabelled] == "" {
		l.given[split] = keepIf(examples, func(i int) bool { return examples[i].Target != unlabelled })
		switch kept := len(l.given[split]); {
		case kept == 0:
			return &table.Error{Path: file, Cause: "every label is -1, which means that the rows are unlabelled, as in a benchmark's hidden test set; give a file that has labels, such as its validation set"}
		case kept < len(examples):
			l.notef("%s: %d of %d rows left out, as their label is -1, which means unlabelled", file, len(examples)-kept, len(examples))
		}
	}
	if len(set.names) > 0 && !l.namesFromFile && !set.hasAll(names) {
		return nil
	}
	for i := range l.given[split] {
		e := &l.given[split][i]
		if number, ok := wholeNumber(e.Target); ok && number >= 0 && number < len(names) && names[number] != "" {
			e.Target = names[number]
		}
	}
	return nil
}

// unlabelled is how Hugging Face datasets mark a row whose label is withheld.
const unlabelled = "-1"

// hasAll reports that each name is a label or an alias of one, and not just a label's number.
func (s labelSet) hasAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		label := s.byKey[targetKey(name)]
		return name != "" && (label == "" || isNumber(name) && targetKey(label) != targetKey(name))
	})
}
