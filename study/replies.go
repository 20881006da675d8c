package study

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"tipster/eval"
	"tipster/lm"
	"tipster/task"
	"tipster/verifier"
)

// RepliesFolder holds the replies of a study's final tests. No task's folder can have this name.
const RepliesFolder = "final_replies"

// A stretch of a test is at least so many calls, and is what an interruption can lose.
const fewestStretchCalls, stretches = 512, 8

// replyLine is a line of a file of replies.
type replyLine struct {
	Row        int       `json:"row"`
	Sample     int       `json:"sample"`
	Output     string    `json:"output"`
	Finish     lm.Finish `json:"finish"`
	Score      float64   `json:"score"`
	WellFormed bool      `json:"well_formed,omitempty"`
	Label      string    `json:"label,omitempty"`
	Counts     []float64 `json:"counts,omitempty"`
}

// replies is the verdicts so far on one student's replies to some rows under one policy.
type replies struct {
	path     string
	rows     []task.Example
	outcomes [][]eval.Outcome
	whole    int64 // the bytes of the file's whole lines
}

// readReplies passes over a last line that was cut off.
func readReplies(path string, rows []task.Example) (*replies, error) {
	r := &replies{path: path, rows: rows, outcomes: make([][]eval.Outcome, len(rows))}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	number := 0
	for encoded := range bytes.Lines(text) {
		var line replyLine
		if number++; json.Unmarshal(encoded, &line) != nil || line.Row < 0 || line.Row >= len(rows) || line.Sample != len(r.outcomes[line.Row]) {
			return nil, fmt.Errorf("%s, line %d is damaged; remove the file, and the same command tests again", path, number)
		}
		r.add(line)
	}
	r.whole = int64(len(text))
	return r, nil
}

func (r *replies) add(line replyLine) {
	verdict := verifier.Result{Score: line.Score, WellFormed: line.WellFormed, Label: line.Label, Counts: line.Counts}
	r.outcomes[line.Row] = append(r.outcomes[line.Row], eval.Outcome{Result: verdict, Finish: line.Finish})
}

// missing counts the calls that are still to make for so many samples of each row.
func (r *replies) missing(samples int) (calls int) {
	for _, outcomes := range r.outcomes {
		calls += max(0, samples-len(outcomes))
	}
	return calls
}

func (r *replies) sheet(samples int) eval.Sheet {
	sheet := eval.Sheet{Examples: r.rows, Outcomes: make([][]eval.Outcome, len(r.rows))}
	for i, outcomes := range r.outcomes {
		sheet.Outcomes[i] = outcomes[:samples:samples]
	}
	return sheet
}

// fill asks for what is missing, and saves each stretch as it ends.
func (r *replies) fill(ctx context.Context, evaluator *eval.Evaluator, policy task.Policy, samples int, progress func(done, all int)) error {
	all := len(r.rows) * samples
	stretch := max(fewestStretchCalls, all/stretches)
	for start, end := 0, 0; start < len(r.rows); start = end {
		have := len(r.outcomes[start])
		for end < len(r.rows) && len(r.outcomes[end]) == have && (end-start)*(samples-have) < stretch {
			end++
		}
		if have >= samples {
			continue
		}
		progress(all-r.missing(samples), all)
		sheets, err := evaluator.Sample(ctx, []eval.Trial{{Policy: policy, Examples: r.rows[start:end]}}, have, samples-have)
		if err == nil {
			err = r.save(sheets[0], start, have)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *replies) save(sheet eval.Sheet, firstRow, firstSample int) error {
	var lines []replyLine
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for i, outcomes := range sheet.Outcomes {
		for k, o := range outcomes {
			lines = append(lines, replyLine{firstRow + i, firstSample + k, o.Output, o.Finish, o.Score, o.WellFormed, o.Label, o.Counts})
			if err := encoder.Encode(lines[len(lines)-1]); err != nil {
				return err
			}
		}
	}
	if err := os.MkdirAll(filepath.Dir(r.path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err = file.Truncate(r.whole); err == nil {
		_, err = file.WriteAt(text.Bytes(), r.whole)
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	r.whole += int64(text.Len())
	for _, line := range lines {
		r.add(line)
	}
	return nil
}
