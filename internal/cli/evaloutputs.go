package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"tipster/eval"
	"tipster/internal/whole"
	"tipster/lm"
)

// misfit is the finish of a reply that was never written, as its request is past the context.
const misfit lm.Finish = "did_not_fit"

// outputLine is a line of --outputs. It holds all that score needs to judge the reply again.
type outputLine struct {
	PromptIndex int             `json:"prompt_index"`
	Input       string          `json:"input"`
	Target      references      `json:"target"`
	Numbers     []int           `json:"nums,omitempty"`
	Row         json.RawMessage `json:"row,omitempty"`
	Sample      int             `json:"sample"`
	Output      string          `json:"output"`
	Finish      lm.Finish       `json:"finish"`
	Score       float64         `json:"score"`
	Feedback    string          `json:"feedback,omitempty"`
}

// references is written as a string if there is only one.
type references []string

func (r references) MarshalJSON() ([]byte, error) {
	if len(r) == 1 {
		return json.Marshal(r[0])
	}
	return json.Marshal([]string(r))
}

// outputsFile takes its name only once it is whole.
type outputsFile struct {
	pending *whole.File
	buffer  *bufio.Writer
}

// createOutputs refuses a path that is one of the command's inputs.
func createOutputs(path string, inputs []string) (*outputsFile, error) {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	if existing, err := os.Stat(path); err == nil {
		if !existing.Mode().IsRegular() {
			return nil, fmt.Errorf("--outputs %s is not a plain file; give a file's name", path)
		}
		if slices.ContainsFunc(inputs, func(input string) bool { return holdsFile(input, existing) }) {
			return nil, fmt.Errorf("--outputs %s would overwrite an input of this command; give another name", path)
		}
	}
	pending, err := whole.Create(target)
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err // without the temporary name
	}
	if err != nil {
		return nil, fmt.Errorf("--outputs %s cannot be written: %w", path, err)
	}
	return &outputsFile{pending, bufio.NewWriter(pending)}, nil
}

func holdsFile(path string, file fs.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && os.SameFile(info, file)
}

// write adds the prompts' sheets of the same rows, a row at a time.
func (f *outputsFile) write(sheets []eval.Sheet) error {
	encoder := json.NewEncoder(f.buffer)
	encoder.SetEscapeHTML(false)
	for x, example := range sheets[0].Examples {
		line := outputLine{Input: example.Input, Target: example.References, Numbers: example.Numbers, Row: json.RawMessage(example.Fields)}
		if len(line.Target) == 0 {
			line.Target = references{example.Target}
		}
		for i, sheet := range sheets {
			for sample, o := range sheet.Outcomes[x] {
				line.PromptIndex, line.Sample = i, sample
				line.Output, line.Finish, line.Score, line.Feedback = o.Output, cmp.Or(o.Finish, misfit), o.Score, o.Feedback
				if err := encoder.Encode(line); err != nil {
					return fmt.Errorf("writing --outputs: %w", err)
				}
			}
		}
	}
	return nil
}

func (f *outputsFile) keep() error {
	err := f.buffer.Flush()
	if err == nil {
		err = f.pending.Keep()
	}
	if err != nil {
		return fmt.Errorf("writing --outputs: %w", err)
	}
	return nil
}

// discard does nothing after keep.
func (f *outputsFile) discard() { f.pending.Discard() }

// wholeReplies is a student that writes on after its score is settled, for a reader's sake.
type wholeReplies struct{ eval.Student }

func (s wholeReplies) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	requests = slices.Clone(requests)
	for i := range requests {
		requests[i].Settled = nil
	}
	return s.Student.Generate(ctx, requests)
}
