package task

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"tipster/task/table"
	"tipster/verifier"
)

// Spec is the settings that define a task. What is left empty comes from the built-in task, if one
// is named, or is inferred from the data.
type Spec struct {
	Task       string   `toml:"task,omitempty"`
	Data       string   `toml:"data,omitempty"`
	Val        string   `toml:"val,omitempty"`
	Test       string   `toml:"test,omitempty"`
	Input      string   `toml:"input,omitempty"`  // a column, or a template such as "{subject}: {body}"
	Target     string   `toml:"target,omitempty"` // a column
	Verifier   string   `toml:"verifier,omitempty"`
	Labels     []string `toml:"labels,omitempty"`
	BasePrompt string   `toml:"base_prompt,omitempty"`
	Placement  string   `toml:"placement,omitempty"`
	SplitSeed  uint64   `toml:"split_seed,omitempty"`
	MaxTokens  int      `toml:"max_tokens,omitempty" valid:"[0,1e6]"` // of a reply

	Metric    string `toml:"metric,omitempty"`
	Group     string `toml:"group,omitempty"`                    // a column to route by
	Reasoning string `toml:"reasoning,omitempty"`                // a column of worked solutions
	Problems  int    `toml:"problems,omitempty" valid:"[0,1e6]"` // to generate, where no Data is given

	Temperature *float64 `toml:"temperature,omitempty" valid:"[0,100]"`
	TopK        *int     `toml:"top_k,omitempty" valid:"[0,1e6]"`
	TopP        *float64 `toml:"top_p,omitempty" valid:"[0,1]"`

	// A task that has no use for one of these ignores it, so that a preset can set them all.
	MatchCase     bool    `toml:"match_case,omitempty"`
	RankLabels    bool    `toml:"rank_labels,omitempty"`
	LastAnswer    bool    `toml:"last_answer,omitempty"`
	PartialCredit float64 `toml:"partial_credit,omitempty" valid:"[0,1)"`
}

// kind is how rows become a task for one verifier.
type kind struct {
	// read turns each row into an example. It may add to the task's notes.
	read func(t *Task, spec Spec, file *table.Table) ([]Example, error)
	// define sets the task's labels, base prompt and sampling, and may respell the targets.
	define func(t *Task, spec Spec, given splits) error
	// stratum names the class whose share every split keeps.
	stratum func(Example) string
}

var kinds = map[string]kind{
	"countdown": countdownKind,
	"label":     labelKind,
}

// Load reads, checks and splits a task's examples. With no Data, only the splits that have a file
// are filled.
func Load(spec Spec) (*Task, error) {
	base, err := findBuiltin(spec.Task)
	if err != nil {
		return nil, err
	}
	spec = base.fill(spec)
	placement, err := parsePlacement(spec.Placement)
	if err != nil {
		return nil, err
	}
	files, err := readFiles(spec, base)
	if err != nil {
		return nil, err
	}
	first := cmp.Or(files[:]...)
	t := &Task{
		Name:         cmp.Or(spec.Task, strings.TrimSuffix(filepath.Base(first.Path), filepath.Ext(first.Path))),
		Placement:    placement,
		VerifierName: cmp.Or(spec.Verifier, inferVerifier(spec, first)),
	}
	if err := t.build(spec, files); err != nil {
		return nil, err
	}
	return t, nil
}

// readFiles returns the file of each split, or nil where there is none. At least one is there.
func readFiles(spec Spec, base builtin) (files [splitCount]*table.Table, err error) {
	hints := table.Hints{Names: likelyColumns(spec), Values: spec.Labels}
	for split, path := range [splitCount]string{spec.Data, spec.Val, spec.Test} {
		switch {
		case path != "":
			files[split], err = table.Read(path, hints)
		case split == train && base.data != nil:
			files[split], err = table.Parse(base.dataName, base.data, hints)
		}
		if err != nil {
			return files, err
		}
	}
	if cmp.Or(files[:]...) == nil {
		return files, errors.New(cmp.Or(base.whereToGetData, "there are no examples; give --data FILE, or try --task demo"))
	}
	return files, nil
}

func inferVerifier(spec Spec, file *table.Table) string {
	if len(spec.Labels) == 0 && isCountdown(spec, file) {
		return "countdown"
	}
	return "label"
}

func (t *Task) build(spec Spec, files [splitCount]*table.Table) error {
	kind, known := kinds[t.VerifierName]
	if !known {
		return fmt.Errorf("unknown --verifier %q; choose one of %s", t.VerifierName, listKeys(kinds))
	}
	var given splits
	var err error
	for split, file := range files {
		if file == nil {
			continue
		}
		t.Sources = append(t.Sources, Source{Path: file.Path, SHA256: file.SHA256})
		t.Notes = append(t.Notes, file.Notes...)
		if given[split], err = kind.read(t, spec, file); err != nil {
			return err
		}
	}
	if err := kind.define(t, spec, given); err != nil {
		return err
	}
	t.BasePrompt, t.Sampling.MaxTokens = cmp.Or(spec.BasePrompt, t.BasePrompt), cmp.Or(spec.MaxTokens, t.Sampling.MaxTokens)
	if t.Verifier, err = verifier.New(t.VerifierName, verifier.Options{Labels: t.Labels}); err != nil {
		return err
	}
	if t.Metric, err = verifier.FindMetric(t.Verifier, spec.Metric); err != nil {
		return err
	}
	t.RankLabels = spec.RankLabels && len(t.Labels) > 0
	return t.split(given, splitter{seed: spec.SplitSeed, stratum: kind.stratum})
}

func (t *Task) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// errorf returns an error that names the example's file and line.
func (e Example) errorf(format string, args ...any) error {
	return &table.Error{Path: e.File, Line: e.Row, Cause: fmt.Sprintf(format, args...)}
}

func listKeys[V any](registry map[string]V) string {
	return strings.Join(slices.Sorted(maps.Keys(registry)), ", ")
}
