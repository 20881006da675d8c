package task

import (
	"fmt"

	"tipster/task/table"
	"tipster/verifier"
)

// readPairs makes an example of each row's input and target, as text.
func readPairs(t *Task, spec Spec, file *table.Table) ([]Example, error) {
	input, target, err := chooseColumns(spec, file)
	if err != nil {
		return nil, err
	}
	t.Notes = append(t.Notes, describeChoice(file, input, target))
	examples := make([]Example, len(file.Rows))
	for i, row := range file.Rows {
		c := verifier.Case{Input: input.fill(row.Cells), Target: row.Cells[target]}
		switch {
		case c.Input == "":
			return nil, file.Errorf(row.Line, "the input (column %s) is empty; fill it in or remove the row", describeColumns(file, input.columns...))
		case c.Target == "":
			return nil, file.Errorf(row.Line, "the target (column %s) is empty; fill it in or remove the row", describeColumns(file, target))
		}
		examples[i] = newExample(c)
		examples[i].File, examples[i].Row = file.Path, row.Line
	}
	return examples, nil
}

func describeChoice(file *table.Table, input template, target int) string {
	note := fmt.Sprintf("%s: %d rows; input from column %s, target from column %s",
		file.Path, len(file.Rows), describeColumns(file, input.columns...), describeColumns(file, target))
	if unused := without(without(allColumns(file), target), input.columns...); len(unused) > 0 {
		note += "; not used: " + describeColumns(file, unused...)
	}
	if !file.HasHeader() {
		note += "; no header"
	}
	return note
}
