package task

import (
	"slices"
)

// SettleTargets reads the targets of saved outputs as Load reads a task's, and gives any labels. As
// nothing is learned from them, labels need not repeat, and a row may have several.
func SettleTargets(verifierName string, labels []string, examples []Example) ([]string, error) {
	l := &loader{spec: Spec{Verifier: verifierName, Labels: labels}, given: splits{test: examples}}
	if l.kindName() != "label" {
		return nil, l.kind().prepare(l)
	}
	return settleLabels(labels, examples)
}

func settleLabels(entries []string, examples []Example) (labels []string, err error) {
	each := examples
	if slices.ContainsFunc(examples, func(e Example) bool { return len(e.References) > 0 }) {
		each = oneForEachReference(examples)
	}
	var set labelSet
	if len(entries) > 0 {
		set, err = givenLabels(entries)
	} else {
		set, _, err = gatherLabels(splits{test: each})
	}
	if err == nil {
		err = set.respell(splits{test: each})
	}
	if err != nil {
		return nil, err
	}
	for i := range examples {
		e := &examples[i]
		for j := range e.References {
			e.References[j] = each[j].Target
		}
		e.Target, each = each[0].Target, each[max(1, len(e.References)):]
	}
	return set.names, nil
}

func oneForEachReference(examples []Example) (each []Example) {
	for _, e := range examples {
		if len(e.References) == 0 {
			each = append(each, e)
		}
		for _, e.Target = range e.References {
			each = append(each, e)
		}
	}
	return each
}
