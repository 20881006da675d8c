package study

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/xrash/smetrics"

	"tipster/teach"
)

// entry is one `key = value` of a study file. It stays text, for teach to read as it reads any setting.
type entry struct {
	path, key, text string
	line            int
}

// section is the top of the file, a [[task]] or a [[row]].
type section struct {
	kind    string // "" for the top
	line    int
	entries []entry
	on      map[string][]entry // a row's settings for one task, by its name
}

// ownKeys are those that are no settings, by the kind of section.
var ownKeys = map[string][]string{
	"":     {"seeds", "columns", "final_samples", "fresh_samples", "reference"},
	"task": {"name", "columns", "final_samples", "fresh_samples", "reference"},
	"row":  {"name", "tasks", "seeds", "from", "student_from", "report", "published"},
}

// readSections cuts a study file up. The first section is its top.
func readSections(path string, text []byte) ([]*section, error) {
	if err := toml.Unmarshal(text, &struct{}{}); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := bad.Position()
			return nil, errorAt(path, line, "%w", err)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	sections := []*section{{}}
	var header []string // of the table within a section that is being read
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		node, current := parser.Expression(), sections[len(sections)-1]
		var keys []string
		var lastKey unstable.Range
		for key := node.Key(); key.Next(); {
			keys, lastKey = append(keys, string(key.Node().Data)), key.Node().Raw
		}
		line := parser.Shape(lastKey).Start.Line
		switch name := strings.Join(keys, "."); {
		case node.Kind == unstable.ArrayTable && (name == "task" || name == "row"):
			sections, header = append(sections, &section{kind: name, line: line, on: map[string][]entry{}}), nil
		case node.Kind == unstable.Table && current.kind == "row" && strings.HasPrefix(name, "row.on"):
			header = keys[1:]
		case node.Kind != unstable.KeyValue:
			return nil, errorAt(path, line, "a study has no table %q; it has [[task]], [[row]] and, under a row, [row.on.TASK]", name)
		default:
			e := entry{path, keys[len(keys)-1], string(text[lastKey.Offset : node.Raw.Offset+node.Raw.Length]), line}
			if err := current.add(slices.Concat(header, keys), e); err != nil {
				return nil, err
			}
		}
	}
	return sections, parser.Error()
}

func (s *section) add(keys []string, e entry) error {
	switch {
	case e.key == "seed":
		return e.errorf("a study has no one seed; write seeds = [0, 1, 2], at the top or in a [[row]]")
	case len(keys) == 1 && slices.Contains(ownKeys[s.kind], e.key):
		s.entries = append(s.entries, e)
		return nil
	case len(keys) == 1 && e.key != "on":
		s.entries = append(s.entries, e)
	case len(keys) == 3 && keys[0] == "on" && s.kind == "row":
		s.on[keys[1]] = append(s.on[keys[1]], e)
	default:
		return e.errorf("there is no setting %q; a row's setting for one task is written on.TASK.KEY = VALUE", strings.Join(keys, "."))
	}
	err := e.apply(new(teach.Defaults()))
	if err != nil && strings.Contains(err.Error(), "there is no setting") {
		for _, own := range slices.Concat(ownKeys[s.kind], ownKeys["row"], ownKeys[""]) {
			if own == e.key {
				return e.errorf("%s does not belong here; the top has %s, a [[task]] %s, and a [[row]] %s", own, list(ownKeys[""]), list(ownKeys["task"]), list(ownKeys["row"]))
			}
			if smetrics.WagnerFischer(e.key, own, 1, 1, 2) <= 2 {
				return e.errorf("there is no key %q; did you mean %s?", e.key, own)
			}
		}
	}
	return err
}

// settings leaves out the study's own keys.
func (s *section) settings() []entry {
	return slices.DeleteFunc(slices.Clone(s.entries), func(e entry) bool { return slices.Contains(ownKeys[s.kind], e.key) })
}

// allEntries includes those for one task.
func (s *section) allEntries() []entry {
	return slices.Concat(append(slices.Collect(maps.Values(s.on)), s.entries)...)
}

func (s *section) find(key string) (entry, bool) {
	if i := slices.IndexFunc(s.entries, func(e entry) bool { return e.key == key }); i >= 0 {
		return s.entries[i], true
	}
	return entry{}, false
}

// readText sets into if the section has the key.
func (s *section) readText(key string, into *string) error {
	e, given := s.find(key)
	if !given {
		return nil
	}
	var values map[string]string
	if toml.Unmarshal([]byte(e.text), &values) != nil || values[key] == "" {
		return e.errorf("%s must be text in quotes, and not empty", key)
	}
	*into = values[key]
	return nil
}

// readSamples sets into if the section has the key.
func (s *section) readSamples(key string, into *int) error {
	e, given := s.find(key)
	if !given {
		return nil
	}
	var values map[string]int
	if toml.Unmarshal([]byte(e.text), &values) != nil || values[key] < 0 || values[key] > MostSamples {
		return e.errorf("%s must be a whole number from 0 to %d", key, MostSamples)
	}
	*into = values[key]
	return nil
}

// readList sets into if the section has the key. One value counts as a list of one.
func readList[T comparable](s *section, key, of string, into *[]T) error {
	e, given := s.find(key)
	if !given {
		return nil
	}
	var one map[string]T
	var many map[string][]T
	if toml.Unmarshal([]byte(e.text), &one) == nil {
		many = map[string][]T{key: {one[key]}}
	} else if toml.Unmarshal([]byte(e.text), &many) != nil || len(many[key]) == 0 {
		return e.errorf("%s must be a list of one or more %s", key, of)
	}
	for i, value := range many[key] {
		if slices.Index(many[key], value) < i {
			return e.errorf("%s has %v twice", key, value)
		}
	}
	*into = many[key]
	return nil
}

// apply puts the entry on its own line, so that an error names that.
func (e entry) apply(s *teach.Settings) error {
	return s.Load(e.path, []byte(strings.Repeat("\n", e.line-1)+e.text))
}

func (e entry) errorf(format string, values ...any) error {
	return errorAt(e.path, e.line, format, values...)
}

func errorAt(path string, line int, format string, values ...any) error {
	return fmt.Errorf("%s, line %d: %w", path, line, fmt.Errorf(format, values...))
}

func list(names []string) string { return strings.Join(names, ", ") }
