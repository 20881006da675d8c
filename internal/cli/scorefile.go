package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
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
		for _, name := range names {
			if i := slices.IndexFunc(file.Columns, func(c table.Column) bool { return table.NameKey(c.Name) == table.NameKey(name) }); i >= 0 {
				return i
			}
		}
		return noField
	}
	return &savedOutputs{
		Table: file, kind: kind, output: find(outputFields...), target: find(targetFields...), input: find("input"),
		numbers: find(numbersFields...), prompt: find("prompt_index"), sample: find("sample"), cells: find("row"),
	}, nil
}

// field does not exist where the row lacks it. A sheet's cells are all strings.
func (f *savedOutputs) field(row table.Row, column int) gjson.Result {
	switch {
	case column == noField:
		return gjson.Result{}
	case !f.RawJSON:
		return gjson.Result{Type: gjson.String, Str: row.Cells[column], Raw: row.Cells[column]}
	}
	return gjson.Parse(row.Cells[column])
}

// fieldText is a string's content, nothing for null, and any other value as it was written.
func fieldText(value gjson.Result) string {
	if value.Type == gjson.String || value.Type == gjson.Null {
		return value.Str
	}
	return value.Raw
}

// plainWhole writes 3.0, as a data frame saves it, as 3.
func plainWhole(text string) string {
	if whole, ok := strings.CutSuffix(text, ".0"); ok {
		if _, err := strconv.Atoi(whole); err == nil {
			return whole
		}
	}
	return text
}

// outputs gives a row's samples. For the json verifier, only a list of strings is several.
func (f *savedOutputs) outputs(row table.Row) []string {
	value := f.field(row, f.output)
	if !value.IsArray() {
		return []string{fieldText(value)}
	}
	items := value.Array()
	if f.kind == "json" && (len(items) == 0 || slices.ContainsFunc(items, func(item gjson.Result) bool { return item.Type != gjson.String })) {
		return []string{value.Raw}
	}
	samples := make([]string, max(1, len(items)))
	for i, item := range items {
		samples[i] = fieldText(item)
	}
	return samples
}

// example reads what a row's outputs are judged against.
func (f *savedOutputs) example(row table.Row) (e task.Example, err error) {
	e = task.Example{File: f.Path, Row: row.Line, ID: uint64(row.Line)}
	if e.Input = fieldText(f.field(row, f.input)); e.Input == "" && f.kind == "sari" {
		return e, errors.New(`there is no "input", the original text, which sari needs`)
	}
	if err := f.readTargets(&e.Case, f.field(row, f.target)); err != nil {
		return e, err
	}
	problem := e.Input
	switch f.kind {
	case "countdown":
		if e.Numbers, err = readNumbers(fieldText(f.field(row, f.numbers))); err != nil {
			return e, err
		}
		problem = fmt.Sprint(e.Numbers, e.Target)
	case "exec":
		e.Fields = f.rowObject(row)
	}
	if problem != "" { // rows that repeat it are one piece of evidence
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(problem)) // a hash never fails
		e.ID = hash.Sum64()
	}
	return e, nil
}

func (f *savedOutputs) readTargets(c *verifier.Case, value gjson.Result) error {
	read := func(value gjson.Result) string {
		text := strings.TrimSpace(fieldText(value))
		if f.kind == "label" || f.kind == "countdown" {
			return plainWhole(text)
		}
		return text
	}
	if value.IsArray() && f.kind != "json" {
		for _, item := range value.Array() {
			if text := read(item); text != "" {
				c.References = append(c.References, text)
			}
		}
		c.Target = cmp.Or(c.References...)
	} else {
		c.Target = read(value)
	}
	if c.Target == "" && f.kind != "judge" && f.kind != "exec" {
		return errors.New(`the "target" is missing or empty; fill it in or remove the row`)
	}
	return nil
}

func readNumbers(text string) (numbers []int, err error) {
	const most = 16
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("[], \t\n", r) }) {
		number, err := strconv.Atoi(plainWhole(word))
		if err != nil || number < 0 || len(numbers) == most {
			numbers = nil
			break
		}
		numbers = append(numbers, number)
	}
	if numbers == nil {
		return nil, fmt.Errorf(`countdown needs "nums", 1 to %d whole numbers such as [2, 54, 17], and this row has %.40q`, most, text)
	}
	return numbers, nil
}

// rowObject is what a user's program gets as "row": the one that eval saved, or else the line itself.
func (f *savedOutputs) rowObject(row table.Row) string {
	if saved := f.field(row, f.cells); saved.IsObject() {
		return saved.Raw
	}
	fields := map[string]json.RawMessage{}
	for i, cell := range row.Cells {
		value := []byte(cell)
		if !f.RawJSON {
			value, _ = json.Marshal(cell) // a string always can be
		}
		if len(value) > 0 && i != f.output {
			fields[f.Columns[i].Name] = value
		}
	}
	object, _ := json.Marshal(fields) // every value is valid
	return string(object)
}
