package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tipster/task"
	"tipster/verifier"
)

const mostLabels = 500

// settleLabels gives the labels, from --labels or else from the targets, and spells each target as
// the label that it means.
func settleLabels(given []string, examples []task.Example) (labels []string, err error) {
	meant := map[string]string{} // by LabelKey
	if len(given) > 0 {
		t, err := task.Describe(task.Spec{Verifier: "label", Labels: given})
		if err != nil {
			return nil, err
		}
		labels = t.Labels
		for i, label := range labels {
			if _, err := strconv.ParseFloat(label, 64); err == nil && !strings.Contains(given[i], "=") {
				clear(meant) // labels that are numbers stand for themselves
				break
			}
			meant[labelNumber(given[i], i)] = label
		}
		for _, label := range labels {
			if key := verifier.LabelKey(label); meant[key] == "" {
				meant[key] = label
			}
		}
	}
	spelled := map[string]string{} // most files have only a few spellings
	respell := func(target *string) {
		if spelled[*target] == "" {
			key := verifier.LabelKey(*target)
			if meant[key] == "" && len(given) == 0 {
				meant[key], labels = *target, append(labels, *target)
			}
			spelled[*target] = meant[key]
		}
		if label := spelled[*target]; label != "" { // the verifier names any other
			*target = label
		}
	}
	for i := range examples {
		respell(&examples[i].Target)
		for j := range examples[i].References {
			respell(&examples[i].References[j])
		}
		if len(labels) > mostLabels {
			return nil, fmt.Errorf("%s has over %d different targets, which look like free text and not labels; give another --verifier, such as exact", examples[i].File, mostLabels)
		}
	}
	slices.Sort(labels)
	return labels, nil
}

// labelNumber is the target that an entry of --labels names: that of NUMBER=NAME, or its position.
func labelNumber(entry string, position int) string {
	before, _, named := strings.Cut(entry, "=")
	if number, err := strconv.Atoi(strings.TrimSpace(before)); named && err == nil {
		position = number
	}
	return strconv.Itoa(position)
}
