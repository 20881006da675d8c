// Package task says what a student is asked and how it is judged: examples in three splits, a base
// prompt, a verifier, and the layout of a request. Load builds one from a user's files, and Build
// from a program's rows or verifier.
package task

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"

	"tipster/lm"
	"tipster/task/table"
	"tipster/verifier"
)

// Task is a job to learn a prompt for.
type Task struct {
	Name       string
	BasePrompt string
	Labels     []string // empty unless replies are labels
	// LabelSetting is the Spec.Labels that loads this task again. It differs from Labels only in
	// keeping any NUMBER=NAME.
	LabelSetting []string
	Placement    Placement
	VerifierName string
	Verifier     verifier.Verifier
	Metric       verifier.Metric
	Sampling     lm.Sampling
	RankLabels   bool // the student's reply is the likeliest label, and nothing is generated
	// Manual holds hand-written prompts to compare with, by name, such as a benchmark's baselines.
	Manual map[string]Prompt
	// No input is in two splits, and the first n examples of a split are a stratified sample of it.
	Train, Validation, Test []Example
	Fresh                   []Example // generated problems that are in no split, and that no run reads: a second test
	Notes                   []string  // what was inferred or left out, for the user to read
	Sources                 []Source
}

// AsLabel gives a reply that counts as a label as the task spells it, and any other as it is.
func (t *Task) AsLabel(reply string) (text string, isLabel bool) {
	if len(t.Labels) > 0 {
		if verdict, err := t.Verifier.Verify(verifier.Case{Target: t.Labels[0]}, reply); err == nil && verdict.Label != "" {
			return verdict.Label, true
		}
	}
	return reply, false
}

// Example is one problem, and where it came from.
type Example struct {
	verifier.Case
	ID   uint64 // a stable hash of the input; it keys sampling noise
	File string
	Row  int // the line of File on which it starts

	Group     string // its cell in the group column, if one is named
	Reasoning string // a whole right reply that shows its working, if the file has one
}

// Source is a file that examples were read from.
type Source struct {
	Path   string `json:"path" toml:"path"`
	SHA256 string `json:"sha256" toml:"sha256"`
}

// CheckLearnable fails for a task that was given held-out files only, and so can only be scored.
func (t *Task) CheckLearnable() error {
	if len(t.Train) == 0 {
		return errors.New("there are no examples to learn from; give --data FILE")
	}
	return nil
}

// NewExample gives a case the ID of its input.
func NewExample(c verifier.Case) Example {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(c.Input)) // a hash never fails
	return Example{Case: c, ID: hash.Sum64()}
}

// errorf returns an error that names the example's file and line.
func (e Example) errorf(format string, args ...any) error {
	return &table.Error{Path: e.File, Line: e.Row, Cause: fmt.Sprintf(format, args...)}
}

func (t *Task) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// Close stops the verifier's program, if it has one.
func (t *Task) Close() error {
	if closer, ok := t.Verifier.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
