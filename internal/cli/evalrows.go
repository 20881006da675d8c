package cli

import (
	"errors"
	"fmt"
	"slices"

	"tipster/task"
	"tipster/teach"
)

const (
	trainSplit      = "train"
	validationSplit = "validation"
	testSplit       = "test"
	freshSplit      = "fresh"
	allSplits       = "all"
)

type namedSplit struct {
	name     string
	examples *[]task.Example
}

// splitsOf starts with the most held out, which is where a --limit on all of them should fall.
func splitsOf(t *task.Task) []namedSplit {
	return []namedSplit{{testSplit, &t.Test}, {validationSplit, &t.Validation}, {trainSplit, &t.Train}}
}

// take copies a large split only if it must: when it is not scored alone, and the limit may reach it.
func (e *evaluation) take(more []task.Example) {
	switch {
	case len(e.rows) == 0:
		e.rows = more
	case e.limit == 0 || len(e.rows) < e.limit || e.tunedOn != nil || slices.ContainsFunc(e.contenders, mayHaveSeenRows):
		e.rows = slices.Concat(e.rows, more)
	}
}

func mayHaveSeenRows(c contender) bool {
	prompt, _ := c.policy.(task.Prompt)
	return c.runFolder() != "" || len(prompt.Demonstrations) > 0
}

// chooseRows takes the split, less the rows that would flatter a prompt, up to the limit.
func (e *evaluation) chooseRows(splitWasAsked bool) (err error) {
	if e.tunedOn, err = teach.TrainedOn(e.authors()...); err != nil {
		return err
	}
	var others []string
	otherRows := 0
	for _, split := range splitsOf(e.task) {
		if examples := *split.examples; e.split == allSplits || e.split == split.name {
			e.take(examples)
		} else if len(examples) > 0 {
			others, otherRows = append(others, split.name), otherRows+len(examples)
		}
	}
	if e.split == freshSplit {
		if e.rows = e.task.Fresh; len(e.rows) == 0 {
			return errors.New("there are no fresh problems; for Countdown, --set fresh_problems=500 generates them")
		}
	}
	if len(e.rows) == 0 {
		return fmt.Errorf("the %s split has no rows; give --split one of %s", e.split, list(append(others, allSplits)))
	}
	if hasRun := slices.ContainsFunc(e.contenders, func(c contender) bool { return c.runFolder() != "" }); !hasRun && !splitWasAsked && otherRows > 0 && (e.limit == 0 || e.limit > len(e.rows)) {
		e.notef("This is the test split, which leaves out %s of %d. For prompts that were not fitted to this data, --split all scores every row and gives narrower intervals.",
			counted(otherRows, "row"), otherRows+len(e.rows))
	}
	if err := e.leaveOutSeen(splitWasAsked); err != nil {
		return err
	}
	if e.limit > 0 && e.limit < len(e.rows) {
		if e.limitOfRun {
			e.notef("The run was tested on %d of its %d test rows, and these are the same ones; --limit %[2]d scores them all.", e.limit, len(e.rows))
		}
		e.rows = e.rows[:e.limit]
	}
	return nil
}

// leaveOutSeen drops, for all prompts alike, the rows that any was trained on, chosen on or shows.
func (e *evaluation) leaveOutSeen(splitWasAsked bool) error {
	seen := map[string]bool{}
	for _, c := range e.contenders {
		if prompt, fixed := c.policy.(task.Prompt); fixed {
			for _, turn := range prompt.Demonstrations {
				seen[task.InputKey(turn.Input)] = true
			}
		}
		for _, split := range []string{trainSplit, validationSplit} {
			if dir := c.runFolder(); dir != "" {
				if err := teach.ReadSplit(dir, split, func(x task.Example) { seen[x.Key()] = true }); err != nil {
					return fmt.Errorf("%w; without them, rows that it learned from cannot be left out", err)
				}
			}
		}
	}
	if len(seen) == 0 && e.tunedOn == nil {
		return nil
	}
	const cause = "a run trained on them or chose its prompt on them, or a prompt shows them as demonstrations"
	fresh := slices.DeleteFunc(slices.Clone(e.rows), func(x task.Example) bool {
		return seen[x.Key()] || seen[task.InputKey(x.Input)] || e.tunedOn != nil && e.tunedOn(x)
	})
	switch {
	case len(fresh) == 0 && splitWasAsked:
		e.notef("NOT HELD OUT: these scores are flattering. No row of --split %s is new: %s.", e.split, cause)
	case len(fresh) == 0:
		return fmt.Errorf("none of the %d test rows is new: %s; give other rows, or --split test to score these all the same", len(e.rows), cause)
	case len(fresh) < len(e.rows):
		e.notef("%d of %d rows are left out for all prompts: %s.", len(e.rows)-len(fresh), len(e.rows), cause)
		e.rows = fresh
	}
	return nil
}
