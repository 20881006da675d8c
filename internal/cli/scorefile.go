package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"tipster/task"
	"tipster/task/table"
	"tipster/verifier"
)

// The names of each field of a file of outputs. An earlier one wins.
var (
	outputFields  = []string{"output", "outputs", "response", "responses", "prediction", "completion"}
	targetFields  = []string{"target", "targets", "references", "reference", "label", "answer"}
	numbersFields = []string{"nums", "numbers"}
)

const noField = -1

// savedOutputs is a file that score reads, and the column of each field.
type savedOutputs struct {
	*table.Table
	kind                                                  string // of the verifier
	output, target, input, numbers, prompt, sample, cells int
}

func readSavedOutputs(path, kind string) (*savedOutputs, error) {
	file, err := table.Read(path, table.Hints{Names: slices.Concat(outputFields, targetFields, numbersFields, []string{"input"}), Verbatim: true})
	if err != nil {
		return nil, err
	}
	find := func(names ...string) int {
		found := noField
		for _, name := range names {
			switch i := slices.IndexFunc(file.Columns, func(c table.Column) bool { return table.NameKey(c.Name) == table.NameKey(name) }); {
			case found == noField:
				found = i
			case i != noField:
				file.Notes = append(file.Notes, fmt.Sprintf("%s: the %s is %q, and %q is not used", path, names[0], file.Columns[found].Name, file.Columns[i].Name))
			}
		}
		return found
	}
	f := &savedOutputs{
		Table: file, kind: kind, output: find(outputFields...), target: find(targetFields...), input: find("input"),
		numbers: find(numbersFields...), prompt: find("prompt_index"), sample: find("sample"), cells: find("row"),
	}
	if !f.RawJSON { // a sheet pads its empty rows with separators
		f.Rows = slices.DeleteFunc(f.Rows, func(row table.Row) bool { return !slices.ContainsFunc(row.Cells, hasText) })
	}
	switch {
	case len(f.Rows) == 0:
		return nil, f.Errorf(0, "the file has no rows of data")
	case strings.HasPrefix(kind, "number") && f.target != noField:
		return f, f.CheckPoints(f.target)
	}
	return f, nil
}

func hasText(cell string) bool { return strings.TrimSpace(cell) != "" }

// text is empty where the row lacks the field.
func (f *savedOutputs) text(row table.Row, column int) string {
	switch {
	case column == noField:
		return ""
	case f.RawJSON:
		return table.JSONText(row.Cells[column])
	}
	return row.Cells[column]
}

// nested is a field that is a JSON list or object, and otherwise does not exist.
func (f *savedOutputs) nested(row table.Row, column int) gjson.Result {
	if f.RawJSON && column != noField && (strings.HasPrefix(row.Cells[column], "[") || strings.HasPrefix(row.Cells[column], "{")) {
		return gjson.Parse(row.Cells[column])
	}
	return gjson.Result{}
}

// plainLabel writes 3.0, as a data frame saves a class, as 3.
func (f *savedOutputs) plainLabel(text string) string {
	if whole, ok := strings.CutSuffix(text, ".0"); ok && f.kind == "label" {
		if _, err := strconv.Atoi(whole); err == nil {
			return whole
		}
	}
	return text
}

// outputs gives a row's samples. For the json verifier, only a list of strings is several.
func (f *savedOutputs) outputs(row table.Row) []string {
	value := f.nested(row, f.output)
	if !value.IsArray() {
		return []string{f.reply(row.Cells[f.output])}
	}
	items := slices.Collect(value.ValuesRaw())
	if f.kind == "json" && (len(items) == 0 || slices.ContainsFunc(items, func(item string) bool { return item[0] != '"' })) {
		return []string{value.Raw}
	}
	samples := make([]string, max(1, len(items)))
	for i, item := range items {
		samples[i] = f.reply(item)
	}
	return samples
}

// reply keeps a string as the model wrote it. A number is a prediction, and may be a class.
func (f *savedOutputs) reply(cell string) string {
	if cell = f.plainLabel(cell); f.RawJSON {
		return table.JSONText(cell)
	}
	return cell
}

// example reads what a row's outputs are judged against.
func (f *savedOutputs) example(row table.Row) (task.Example, error) {
	c := verifier.Case{Input: f.text(row, f.input), Target: f.plainLabel(strings.TrimSpace(f.text(row, f.target)))}
	if f.nested(row, f.target).IsArray() && f.kind != "json" {
		if c.References = task.References(c.Target); c.References != nil {
			c.Target = cmp.Or(c.References...)
		}
	}
	if err := f.check(row, c); err != nil {
		return task.Example{}, err
	}
	e := task.NewExample(c) // rows with one ID are one piece of evidence
	switch {
	case f.kind == "countdown":
		numbers, target, err := task.ReadProblem(f.text(row, f.numbers), c.Target)
		if err != nil {
			return e, err
		}
		e.Numbers, e.Target = numbers, strconv.Itoa(target)
		e.ID = task.NewExample(verifier.Case{Input: e.Key()}).ID
	case c.Input == "":
		e.ID = uint64(row.Line)
	}
	if f.kind == "exec" { // the row that eval saved, or else the line itself
		if saved := f.nested(row, f.cells); saved.IsObject() {
			e.Fields = saved.Raw
		} else {
			e.Fields = task.RowObject(f.Table, row, f.output)
		}
	}
	e.File, e.Row = f.Path, row.Line
	return e, nil
}

// check finds a row that would score 0 whatever the model had replied.
func (f *savedOutputs) check(row table.Row, c verifier.Case) error {
	if f.kind == "judge" || f.kind == "exec" {
		return nil
	}
	for _, column := range []int{f.output, f.target} {
		if value := f.nested(row, column); f.kind != "json" && (value.IsObject() || value.Get("0").IsObject()) {
			return fmt.Errorf("%q holds a JSON object, and the %s verifier compares text; save the text alone, or give --verifier json", f.Columns[column].Name, f.kind)
		}
	}
	switch {
	case c.Input == "" && f.kind == "sari":
		return errors.New(`there is no "input", the original text, which sari needs`)
	case c.Target == "":
		return errors.New(`the "target" is missing or empty; fill it in or remove the row`)
	}
	return nil
}
