package task

import (
	"fmt"

	"tipster/task/countdown"
)

const (
	maxFreshProblems = 100_000
	// freshSalt parts the fresh problems' seed from that of the problems which fill the splits.
	freshSalt = 0x9e3779b97f4a7c15
)

// DrawFresh sets Fresh, for a task whose Test has been filled. Load has done so; this is for one from Describe.
func (t *Task) DrawFresh(spec Spec) (err error) {
	t.Fresh, err = freshProblems(spec, t.VerifierName, t.Test)
	return err
}

// freshProblems depend on the seed alone, but for passing over any that are test problems.
func freshProblems(spec Spec, verifierName string, tested []Example) ([]Example, error) {
	count := spec.FreshProblems
	switch {
	case count == 0:
		return nil, nil
	case verifierName != "countdown":
		return nil, fmt.Errorf("the setting fresh_problems generates Countdown problems, and this task has the %s verifier; leave it out", verifierName)
	case count < 0 || count > maxFreshProblems:
		return nil, fmt.Errorf("the setting fresh_problems must be 0 to %d, but is %d", maxFreshProblems, count)
	case spec.Group != "":
		return nil, fmt.Errorf("fresh problems have no column %q to group by; leave out the setting group or fresh_problems", spec.Group)
	}
	taken, fresh := keysOf(tested), make([]Example, 0, count)
	for drawn, passed := 0, 0; len(fresh) < count; {
		for _, problem := range countdown.Generate(count+passed, spec.SplitSeed^freshSalt)[drawn:] {
			if drawn++; taken[problem.Key()] {
				passed++
				continue
			}
			e := Countdown(problem.Numbers, problem.Target)
			e.File, e.Row = "fresh problems", drawn
			fresh = append(fresh, e)
		}
	}
	splitter{seed: spec.SplitSeed, stratum: countdownKind.stratum}.order(fresh)
	return fresh, nil
}

func keysOf(examples []Example) map[string]bool {
	keys := make(map[string]bool, len(examples))
	for i := range examples {
		keys[examples[i].Key()] = true
	}
	return keys
}

// holdOutFresh comes before the carving, so that no split is made from a fresh problem.
func (l *loader) holdOutFresh() (err error) {
	if l.Fresh, err = freshProblems(l.spec, l.VerifierName, l.given[test]); len(l.Fresh) == 0 {
		return err
	}
	l.notef("%d fresh Countdown problems generated from split_seed %d", len(l.Fresh), l.spec.SplitSeed)
	fresh := keysOf(l.Fresh)
	for _, split := range []int{train, validation} {
		examples := l.given[split]
		if len(examples) == 0 {
			continue
		}
		file := examples[0].File
		l.given[split] = keepIf(examples, func(i int) bool { return !fresh[examples[i].Key()] })
		switch kept := len(l.given[split]); {
		case kept == 0:
			return fmt.Errorf("%s: all its problems are among the fresh ones, so none is left for %s; give another file", file, splitNames[split])
		case kept < len(examples):
			l.notef("%s: %d of %d rows left out, as they are among the fresh problems", file, len(examples)-kept, len(examples))
		}
	}
	return nil
}
