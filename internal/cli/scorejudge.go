package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"tipster/eval"
	"tipster/task"
	"tipster/verifier"
)

const rowsInAChunk = 512

// inChunks does the rows 0..n on several cores. Its error is that of the earliest rows, however the
// work fell.
func inChunks(ctx context.Context, n, workers int, do func(from, to int) error) error {
	faults := make([]error, (n+rowsInAChunk-1)/rowsInAChunk)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for chunk := 0; chunk < len(faults) && running.Err() == nil; chunk++ {
		group.Go(func() error {
			faults[chunk] = do(chunk*rowsInAChunk, min(n, (chunk+1)*rowsInAChunk))
			return faults[chunk]
		})
	}
	_ = group.Wait() // kept in faults
	return cmp.Or(cmp.Or(faults...), ctx.Err())
}

// examples reads every row, so that a bad one is found before a judge is loaded or a program is run.
func (f *savedOutputs) examples(ctx context.Context) ([]task.Example, error) {
	examples := make([]task.Example, len(f.Rows))
	return examples, inChunks(ctx, len(examples), runtime.GOMAXPROCS(0), func(from, to int) (err error) {
		for x := from; x < to; x++ {
			row := f.Rows[x]
			if f.output == noField || f.RawJSON && row.Cells[f.output] == "" {
				return f.Errorf(row.Line, `there is no "output"; give each row the model's reply under that name`)
			}
			if examples[x], err = f.example(row); err != nil {
				return f.Errorf(row.Line, "%v", err)
			}
		}
		return nil
	})
}

// judge gives a sheet with an example for each row of the file. The replies are not kept.
func (f *savedOutputs) judge(ctx context.Context, v verifier.Verifier, examples []task.Example, progress func(done int)) (eval.Sheet, error) {
	workers := runtime.GOMAXPROCS(0)
	if _, waits := v.(verifier.Batched); waits {
		workers = 1
	}
	sheet := eval.Sheet{Examples: examples, Outcomes: make([][]eval.Outcome, len(examples))}
	var done atomic.Int64
	return sheet, inChunks(ctx, len(examples), workers, func(from, to int) error {
		attempts, rows := make([]verifier.Attempt, 0, to-from), make([]int, 0, to-from)
		for x := from; x < to; x++ {
			for _, output := range f.outputs(f.Rows[x]) {
				attempts, rows = append(attempts, verifier.Attempt{Case: examples[x].Case, Output: output}), append(rows, x)
			}
		}
		verdicts, err := verifier.VerifyAll(ctx, v, attempts)
		if fault, ok := errors.AsType[*verifier.AttemptError](err); ok {
			return eval.RowError(examples[rows[fault.Index]], fault.Err)
		}
		if err != nil {
			return err
		}
		outcomes := make([]eval.Outcome, len(verdicts))
		for i, x := range rows {
			outcomes[i].Result = verdicts[i]
			outcomes[i].Feedback = ""
			sheet.Outcomes[x] = outcomes[i-len(sheet.Outcomes[x]) : i+1 : i+1]
		}
		progress(int(done.Add(int64(to - from))))
		return nil
	})
}

// checkLabelsMet explains a file in which no output is a label: most likely, one side numbers the
// classes and the other names them. It is an error unless the user chose the labels.
func (f *savedOutputs) checkLabelsMet(lines eval.Sheet, labels []string, inferred bool) (note string, err error) {
	isLabel := func(outcome eval.Outcome) bool { return outcome.WellFormed }
	if len(labels) < 2 || slices.ContainsFunc(lines.Outcomes, func(samples []eval.Outcome) bool { return slices.ContainsFunc(samples, isLabel) }) {
		return "", nil
	}
	joined := strings.Join(labels, ",")
	note = fmt.Sprintf("no output is one of the labels %.200s (the first is %.40q)", joined, f.outputs(f.Rows[0])[0])
	if inferred && strings.Trim(joined, "-,0123456789") == "" {
		return "", f.Errorf(0, "%s; name the numbers, as in --labels %s=NAME,%s=NAME, or keep them with --labels %s", note, labels[0], labels[1], joined)
	}
	return f.Path + ": " + note, nil
}

// byPrompt makes a sheet for each "prompt_index", in the order of the file. A line whose "sample"
// continues that prompt's last example joins it, as in what eval and generate write.
func (f *savedOutputs) byPrompt(lines eval.Sheet) (indexes []string, sheets []eval.Sheet) {
	if f.prompt == noField && f.sample == noField {
		return []string{""}, []eval.Sheet{lines}
	}
	places := map[string]int{}
	for x, row := range f.Rows {
		index := f.text(row, f.prompt)
		if _, seen := places[index]; !seen {
			places[index], indexes, sheets = len(sheets), append(indexes, index), append(sheets, eval.Sheet{})
		}
		sheet, example := &sheets[places[index]], lines.Examples[x]
		if last := sheet.Rows() - 1; last >= 0 && strings.TrimSuffix(f.text(row, f.sample), ".0") == strconv.Itoa(len(sheet.Outcomes[last])) && sameCase(sheet.Examples[last], example) {
			sheet.Outcomes[last] = append(sheet.Outcomes[last], lines.Outcomes[x]...)
		} else {
			sheet.Examples, sheet.Outcomes = append(sheet.Examples, example), append(sheet.Outcomes, lines.Outcomes[x])
		}
	}
	return indexes, sheets
}

func sameCase(a, b task.Example) bool {
	return a.Input == b.Input && a.Target == b.Target && slices.Equal(a.Numbers, b.Numbers)
}
