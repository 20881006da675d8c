package table

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

var jsonOpening = regexp.MustCompile(`^(\[\s*)?\{\s*"[^\n]*":`)

func isJSON(extension, text string) bool {
	const enough = 4096
	text = Trim(text)
	return slices.Contains([]string{".jsonl", ".ndjson", ".json"}, extension) ||
		extension != ".csv" && extension != ".tsv" && (strings.HasPrefix(text, `{"`) || jsonOpening.MatchString(text[:min(len(text), enough)]))
}

// readJSON tells JSON Lines from one document by the content, as either is saved under both names.
func (t *Table) readJSON(text string, hints Hints) error {
	first, _, several := strings.Cut(Trim(text), "\n")
	first = Trim(first)
	var lines bool
	switch kind := extension(t.Path); {
	case first[0] == '[' || first == "{":
	case kind == ".jsonl" || kind == ".ndjson" || hints.Verbatim && kind != ".json":
		lines = true
	default:
		lines = several && checkJSON(first) == nil
	}
	if lines {
		return t.readJSONLines(text, hints)
	}
	return t.readDocument(text, hints)
}

// checkJSON comes before any walk by gjson, which takes broken text without a word.
func checkJSON(text string) error {
	const shallow = 64 << 10 // gjson is the faster, but puts no bound on depth
	if len(text) <= shallow && gjson.Valid(text) {
		return nil
	}
	return json.Unmarshal(unsafe.Slice(unsafe.StringData(text), len(text)), new(ignored))
}

// ignored lets Unmarshal check a text without building or copying anything.
type ignored struct{}

func (ignored) UnmarshalJSON([]byte) error { return nil }

func (t *Table) readJSONLines(text string, hints Hints) error {
	if err := t.checkLines(text, hints); err != nil {
		return err
	}
	objects := newObjects(mostRows(text))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = Trim(line); line == "" {
			continue
		}
		if line[0] != '{' {
			return t.Errorf(number, "this is not a JSON object; JSON Lines has one {...} on each line")
		}
		if err := checkJSON(line); err != nil {
			return t.Errorf(number, "the JSON is broken (%v); each line must be one whole object", err)
		}
		if err := t.addObject(objects, number, line); err != nil {
			return err
		}
	}
	return t.setFields(objects.fields, objects.lines, hints)
}

// readDocument counts rows and not lines, since a document is often one line.
func (t *Table) readDocument(text string, hints Hints) error {
	if err := checkJSON(text); err != nil {
		line := 0
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + strings.Count(text[:max(syntax.Offset-1, 0)], "\n")
		}
		return t.Errorf(line, "the JSON is broken (%v); give one list of objects, or one whole object on each line", err)
	}
	t.Unit = "row"
	document := gjson.Parse(Trim(text))
	if document.IsArray() {
		return t.readList(document, hints)
	}
	if !document.IsObject() {
		return t.Errorf(0, "this JSON is a single value; give a list of objects")
	}
	var names []string
	var list gjson.Result
	for name, value := range document.All() {
		if _, err := ParseChat(value.Raw); err != nil && value.IsArray() && value.Get("0").IsObject() {
			names, list = append(names, strconv.Quote(name.Str)), value
		}
	}
	switch fields := columnsOf(document); {
	case fields != nil && len(names) < len(fields):
		return t.setFields(fields, countTo(len(fields[0].values)), hints)
	case len(names) > 1:
		return t.Errorf(0, "there are several lists of objects (%s); save each in a file of its own", strings.Join(names, ", "))
	case len(names) == 1:
		t.notef("the rows are those in the list %s", names[0])
		return t.readList(list, hints)
	}
	return t.readList(gjson.Parse("["+document.Raw+"]"), hints)
}

func (t *Table) readList(list gjson.Result, hints Hints) error {
	objects := newObjects(min(strings.Count(list.Raw, "{"), MaxRows))
	number := 0
	for item := range list.ValuesRaw() {
		number++
		if hints.OneColumn && item[0] == '"' {
			item = `{"input":` + item + "}"
		}
		if item[0] != '{' {
			return t.Errorf(number, `this is not a JSON object; give a list such as [{"text": ..., "label": ...}]`)
		}
		if err := t.addObject(objects, number, item); err != nil {
			return err
		}
	}
	return t.setFields(objects.fields, objects.lines, hints)
}

// columnsOf reads a document that is laid out by column, or returns nil. Each column is a list, or as
// pandas writes it, an object with the same row numbers for keys.
func columnsOf(document gjson.Result) []field {
	var fields []field
	var index []string
	for name, column := range document.All() {
		if _, err := ParseChat(column.Raw); err == nil || column.Type != gjson.JSON {
			return nil
		}
		var keys, values []string
		for key, value := range column.AllRaw() {
			if _, err := strconv.Atoi(key); err != nil && column.IsObject() {
				return nil
			}
			keys, values = append(keys, key), append(values, value)
		}
		if len(keys) == 0 || fields != nil && !slices.Equal(keys, index) {
			return nil
		}
		index, fields = keys, append(fields, field{name: name.Str, values: values})
	}
	slices.SortStableFunc(fields, byName)
	return fields
}

func countTo(last int) []int {
	numbers := make([]int, last)
	for i := range numbers {
		numbers[i] = i + 1
	}
	return numbers
}
