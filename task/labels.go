package task

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"tipster/verifier"
)

// Past these, targets are text rather than labels.
const (
	maxLabels     = 500
	maxLabelBytes = 200
)

// labelSet is a task's labels, and the ways in which a file may write each.
type labelSet struct {
	names    []string
	byKey    map[string]string // from targetKey
	numbered bool              // numbers stand for the names
}

// tidyLabel removes differences that a reader cannot see.
func tidyLabel(text string) string {
	return norm.NFC.String(strings.Join(strings.Fields(text), " "))
}

// targetKey is equal for targets that mean the same label.
func targetKey(target string) string {
	if number, ok := wholeNumber(target); ok {
		return strconv.Itoa(number)
	}
	return verifier.LabelKey(tidyLabel(norm.NFKC.String(target)))
}

// givenLabels reads --labels. Names stand for the targets 0, 1, ... too, unless one is itself a
// number. Written as NUMBER=NAME, they stand for any numbers.
func givenLabels(entries []string) (labelSet, error) {
	if len(entries) < 2 || len(entries) > maxLabels {
		return labelSet{}, fmt.Errorf("--labels needs 2 to %d labels, separated by commas, but has %d", maxLabels, len(entries))
	}
	set := labelSet{byKey: map[string]string{}, numbered: !slices.ContainsFunc(entries, isNumber)}
	for i, entry := range entries {
		number, name := strconv.Itoa(i), tidyLabel(entry)
		if before, after, found := strings.Cut(name, "="); found && isNumber(tidyLabel(before)) {
			number, name = tidyLabel(before), tidyLabel(after)
		}
		if targetKey(name) == "" || len(name) > maxLabelBytes {
			return set, fmt.Errorf("label %d of --labels must have 1 to %d bytes of text", i+1, maxLabelBytes)
		}
		set.names = append(set.names, name)
		spellings := []string{name}
		if set.numbered && isNumber(name) {
			spellings = []string{number} // as in 0=1,1=2, where the target 1 must mean only one label
		} else if set.numbered {
			spellings = append(spellings, number)
		}
		for _, spelling := range spellings {
			if _, taken := set.byKey[targetKey(spelling)]; taken {
				return set, fmt.Errorf("--labels has %q twice; case and a final full stop are ignored", spelling)
			}
			set.byKey[targetKey(spelling)] = name
		}
	}
	return set, nil
}

// addAliases lets other words stand for the labels that the set has.
func (s labelSet) addAliases(aliases map[string]string) {
	for alias, label := range aliases {
		if name, ok := s.byKey[targetKey(label)]; ok && s.byKey[targetKey(alias)] == "" {
			s.byKey[targetKey(alias)] = name
		}
	}
}

// inferLabels takes the labels from the targets, if those look like labels.
func inferLabels(given splits) (labelSet, error) {
	set, rows, err := gatherLabels(given)
	if err != nil {
		return set, err
	}
	if err := set.checkInferred(rows); err != nil {
		return set, fmt.Errorf("%s: %w", given.firstFile(), err)
	}
	return set, nil
}

// gatherLabels takes each different target in its most common spelling.
func gatherLabels(given splits) (set labelSet, rows int, err error) {
	counts, keys := map[string]int{}, map[string]bool{}
	for e := range given.all() {
		if len(e.Target) > maxLabelBytes {
			return set, 0, e.errorf("the target %.40q... is free text, not a label; %s", e.Target, freeTextAdvice)
		}
		rows++
		if counts[e.Target]++; counts[e.Target] == 1 {
			keys[targetKey(e.Target)] = true
		}
		if len(keys) > maxLabels+1 { // one key may be empty
			return set, 0, fmt.Errorf("%s: there are over %d different targets, so they look like free text, not labels; %s", given.firstFile(), maxLabels, freeTextAdvice)
		}
	}
	set.byKey = map[string]string{}
	for _, target := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(b, a)) // a tie goes to lower case
	}) {
		if key := targetKey(target); key != "" && set.byKey[key] == "" {
			set.byKey[key] = tidyLabel(target)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(set.byKey)) {
		set.names = append(set.names, set.byKey[key])
	}
	return set, rows, nil
}

const freeTextAdvice = "give another --verifier, or give --target the column that holds a few repeated labels"

func (s labelSet) checkInferred(rows int) error {
	count := len(s.names)
	switch {
	case looksLikeText(count, rows):
		return fmt.Errorf("%d rows have %d different targets, so they look like free text, not labels; %s, or list up to %d with --labels", rows, count, freeTextAdvice, maxLabels)
	case count < 2:
		return oneLabel(strings.Join(s.names, ""))
	case !slices.ContainsFunc(s.names, func(name string) bool { return !isNumber(name) }):
		numbers := strings.Join(s.names, ",")
		return fmt.Errorf("the targets are bare numbers (%s), which tell a model nothing; name them with --labels, as in --labels %s, or keep the numbers with --labels %s and explain them in --base-prompt; if they are answers and not classes, give --verifier number", numbers, s.namingExample(), numbers)
	}
	return nil
}

func looksLikeText(targets, rows int) bool {
	return targets > maxLabels || rows >= minInputs && 2*targets > rows
}

func oneLabel(label string) error {
	return fmt.Errorf("there is only one label, %q, and a task needs two or more; add rows with the others, or check --target; to score these rows alone, give --labels or --verifier exact", label)
}

// namingExample shows the form of --labels that suits these numeric targets.
func (s labelSet) namingExample() string {
	entries := make([]string, len(s.names))
	for i, number := range s.names {
		entries[i] = number + "=NAME"
	}
	return strings.Join(entries, ",")
}

// respell gives each example's target as the label that it means.
func (s labelSet) respell(given splits) error {
	known := map[string]string{} // most files have only a few spellings
	for e := range given.all() {
		name, ok := known[e.Target]
		if !ok {
			if name, ok = s.byKey[targetKey(e.Target)]; !ok {
				return s.outsider(*e)
			}
			known[e.Target] = name
		}
		e.Target, e.References = name, nil
	}
	return nil
}

func (s labelSet) outsider(e Example) error {
	advice := "correct it, or add it to --labels"
	if s.numbered && isNumber(e.Target) {
		advice = "--labels names the targets 0, 1, ... in order; for other numbers write --labels 1=NAME,2=NAME"
	}
	if e.Row == 1 && e.Input != "" {
		advice += "; if the line is a header, name its columns with --input and --target"
	}
	return e.errorf("the target %.60q is not one of the labels %s; %s", e.Target, strings.Join(s.names, ", "), advice)
}
