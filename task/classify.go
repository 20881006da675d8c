package task

import (
	"fmt"
	"strings"

	"tipster/lm"
)

var labelKind = kind{
	read:    readPairs,
	define:  defineLabelTask,
	stratum: func(e Example) string { return e.Target },
}

func defineLabelTask(t *Task, spec Spec, given splits) error {
	var set labelSet
	var err error
	if len(spec.Labels) > 0 {
		set, err = givenLabels(spec.Labels)
	} else {
		set, err = inferLabels(given)
	}
	if err != nil {
		return err
	}
	if err := set.respell(given); err != nil {
		return err
	}
	t.Labels = set.names
	t.BasePrompt = labelPrompt(t.Labels)
	t.Sampling = lm.Sampling{MaxTokens: labelTokens(t.Labels)}
	return t.reviewLabels(given, len(spec.Labels) == 0)
}

func labelPrompt(labels []string) string {
	separator := ", "
	if strings.Contains(strings.Join(labels, ""), ",") {
		separator = "; "
	}
	return "Classify the text as one of these labels: " + strings.Join(labels, separator) + ". Reply with the label only."
}

// labelTokens is enough with any vocabulary, since no token is shorter than a byte. Being generous
// costs nothing: the verifier stops a reply that can no longer be a label.
func labelTokens(labels []string) int {
	const spaceStopAndEnd = 3
	longest := 0
	for _, label := range labels {
		longest = max(longest, len(label), len(strings.ToLower(label)))
	}
	return longest + spaceStopAndEnd
}

// reviewLabels notes how often each label occurs, and points at those that look like mistakes.
func (t *Task) reviewLabels(given splits, inferred bool) error {
	counts := map[string]int{}
	last := map[string]*Example{}
	for e := range given.all() {
		counts[e.Target]++
		last[e.Target] = e
	}
	var tallies, lone []string
	for _, label := range t.Labels {
		tallies = append(tallies, fmt.Sprintf("%s (%d)", label, counts[label]))
		if e := last[label]; inferred && counts[label] == 1 {
			if e.Row == 1 && !strings.Contains(e.File, ".json") {
				return e.errorf("no other row has the target %q, so this may be a header; if it is, give --target %[1]q, and if not, list the labels with --labels", label)
			}
			lone = append(lone, fmt.Sprintf("%q (%s, line %d)", label, e.File, e.Row))
		}
	}
	t.notef("labels: %s", strings.Join(tallies, ", "))
	if len(lone) > 0 {
		t.notef("labels with one row only, which may be typing mistakes: %s", strings.Join(lone, ", "))
	}
	if e := given[train]; len(e) > 0 && !hasSeveralTargets(e) {
		return fmt.Errorf("%s: there is only one label, %q, and a task needs two or more; add rows with the others, or check --target", e[0].File, e[0].Target)
	}
	return nil
}

func hasSeveralTargets(examples []Example) bool {
	for _, e := range examples {
		if e.Target != examples[0].Target {
			return true
		}
	}
	return false
}
