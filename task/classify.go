package task

import (
	"fmt"
	"slices"
	"strings"

	"tipster/lm"
	"tipster/task/table"
)

var labelKind = kind{
	prepare: prepareLabels,
	defaults: func(l *loader, _ []Example) (string, lm.Sampling) {
		return labelPrompt(l.Labels), lm.Sampling{MaxTokens: labelTokens(l.Labels)}
	},
	stratum: func(e *Example) string { return e.Target },
}

// onlyFirstIsLone reports that targets mostly repeat, but the first does not.
func onlyFirstIsLone(examples []Example) bool {
	if len(examples) < minInputs {
		return false
	}
	rest := map[string]bool{}
	first := targetKey(examples[0].Target)
	for _, e := range examples[1:] {
		if !rest[e.Target] && targetKey(e.Target) == first {
			return false
		}
		rest[e.Target] = true
	}
	return !looksLikeText(len(rest), len(examples))
}

func prepareLabels(l *loader) error {
	spec, given := l.spec, l.given
	if e := l.possibleHeader; e != nil {
		return e.errorf("no other row has the target %q, so this may be a header; if it is, give --target %[1]q, and if not, list the labels with --labels", e.Target)
	}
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
	set.addAliases(l.base.aliases)
	if err := set.respell(given); err != nil {
		return err
	}
	if rows := given[train]; len(rows) > 0 && !slices.ContainsFunc(rows, func(e Example) bool { return e.Target != rows[0].Target }) {
		return fmt.Errorf("%s: %w", rows[0].File, oneLabel(rows[0].Target))
	}
	l.Labels, l.LabelSetting = set.names, set.names
	if slices.ContainsFunc(spec.Labels, func(entry string) bool { return strings.Contains(entry, "=") }) {
		l.LabelSetting = spec.Labels
	}
	l.noteLabels(given, len(spec.Labels) == 0)
	return nil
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

// noteLabels says how often each label occurs, and points at inferred ones that look like mistakes.
func (t *Task) noteLabels(given splits, inferred bool) {
	counts := map[string]int{}
	last := map[string]*Example{}
	for e := range given.all() {
		counts[e.Target]++
		last[e.Target] = e
	}
	if len(counts) == 0 {
		return
	}
	var tallies, lone []string
	for _, label := range t.Labels {
		tallies = append(tallies, fmt.Sprintf("%s (%d)", label, counts[label]))
		if e := last[label]; inferred && counts[label] == 1 {
			lone = append(lone, fmt.Sprintf("%q (%s)", label, table.Where(e.File, e.Row)))
		}
	}
	t.notef("labels: %s", strings.Join(tallies, ", "))
	if len(lone) > 0 {
		t.notef("labels with one row only, which may be typing mistakes: %s", strings.Join(lone, ", "))
	}
}
