package task

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tipster/task/table"
)

// builtin is a task that is known by name.
type builtin struct {
	defaults    Spec   // of the verifier, labels, base prompt, placement and max_tokens
	exactPrompt string // the base prompt under the exact verifier, where that needs its own
	manual      map[string]Prompt

	targets   []string            // columns that hold the target in some copy, the most trusted first
	aliases   map[string]string   // what some copies call the labels
	numbering map[string][]string // the labels 0, 1, ... of a column that has its own order

	line    *regexp.Regexp     // a row as its makers publish it, if that is no table
	arrange func(*table.Table) // says what the columns of the published file leave unsaid
	input   string             // a template, for a file that has its columns
	form    string             // which copy to fetch, said when a file cannot be read

	data           []byte                           // an embedded file, read when no --data is given
	dataName       string                           // its name, whose extension gives its format
	generate       func(*loader) ([]Example, error) // called when no --data is given
	whereToGetData string                           // said when there is no file at all
}

var builtins = map[string]builtin{
	"agnews":    agnewsTask,
	"asset":     assetTask,
	"countdown": {defaults: Spec{Verifier: "countdown"}, generate: (*loader).generateCountdown},
	"cr":        polarityTask("product review", "Customer Reviews (Hu and Liu 2004)", "cs.uic.edu/~liub/FBS/sentiment-analysis.html"),
	"demo":      demoTask,
	"gsm8k":     gsm8kTask,
	"mr":        polarityTask("movie review", "the sentence polarity dataset (Pang and Lee 2005)", cornell),
	"samsum":    samsumTask,
	"sst2":      polarityTask("movie review", treebank, treebankHome),
	"sst5":      sst5Task,
	"subj":      subjTask,
	"trec":      trecTask,
}

// Names lists the built-in tasks in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(builtins)) }

// findBuiltin returns, for no name, a task with no defaults.
func findBuiltin(name string) (builtin, error) {
	base, known := builtins[name]
	if !known && name != "" {
		return base, fmt.Errorf("unknown --task %q; the built-in tasks are %s. For a file of your own, give --data FILE", name, strings.Join(Names(), ", "))
	}
	return base, nil
}

// fill puts the task's defaults where the user has set nothing.
func (b *builtin) fill(spec Spec) Spec {
	spec.Verifier = cmp.Or(spec.Verifier, b.defaults.Verifier)
	if len(spec.Labels) == 0 {
		spec.Labels = b.defaults.Labels
	}
	if b.manual != nil && len(b.defaults.Labels) > 0 && !sameLabels(spec.Labels, b.defaults.Labels) {
		b.manual, b.defaults.BasePrompt = nil, "" // they would ask for the wrong labels
	}
	if spec.Verifier == "exact" {
		spec.BasePrompt = cmp.Or(spec.BasePrompt, b.exactPrompt)
	}
	spec.BasePrompt = cmp.Or(spec.BasePrompt, b.defaults.BasePrompt)
	spec.Placement = cmp.Or(spec.Placement, b.defaults.Placement)
	spec.MaxTokens = cmp.Or(spec.MaxTokens, b.defaults.MaxTokens)
	return spec
}

// sameLabels reports that --labels has just these names, in whatever order and numbering.
func sameLabels(entries, names []string) bool {
	set, err := givenLabels(entries)
	return err == nil && len(set.names) == len(names) && set.hasAll(names)
}

// withForm adds advice to a fault that may mean the wrong copy of the data.
func (b *builtin) withForm(err error) error {
	const earlyLines = 100 // a file that reads well for longer has the right form
	if fault, ok := errors.AsType[*table.Error](err); ok && b.form != "" && fault.Line <= earlyLines {
		return fmt.Errorf("%w. %s", err, b.form)
	}
	return err
}
