package study

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"tipster/task"
	"tipster/teach"
)

// The splits that a final test can be of.
const testSplit, freshSplit = "test", "fresh"

// MostSamples is of each row, in a final test.
const MostSamples = 4096

// finalTest is one that every cell of a task sits after its run, whole and outside its budget.
type finalTest struct {
	split   string
	samples int
	rows    []task.Example
	digest  string // of the rows
	leftOut int    // as a model from outside the study had seen them
}

// readFinal reads what a section says of a task's final tests.
func (s *Study) readFinal(from *section, t *Task) error {
	var name string
	err := cmp.Or(from.readSamples("final_samples", &t.finalSamples), from.readSamples("fresh_samples", &t.freshSamples), from.readText("reference", &name))
	if err != nil || name == "" {
		return err
	}
	if err := allAmong([]string{name}, names(s.Rows), "row"); err != nil {
		e, _ := from.find("reference")
		return e.errorf("reference: %w", err)
	}
	t.reference = s.Rows[slices.Index(names(s.Rows), name)]
	return nil
}

func readPublished(row *Row) error {
	e, given := row.find("published")
	if !given {
		return nil
	}
	var values struct{ Published map[string]float64 }
	valid := toml.Unmarshal([]byte(e.text), &values) == nil
	for _, value := range values.Published {
		valid = valid && value >= 0 && value <= 1
	}
	if row.published = values.Published; !valid {
		return e.errorf(`published must give figures from 0 to 1 by name, as { "pass@1" = 0.55, "pass@16" = 0.72 }`)
	}
	return nil
}

// setFinals gives the cells of a task its final tests.
func (p *Plan) setFinals(t *Task) error {
	cells := onTask(p.Cells, t)
	samples := t.samples(p.options)
	if len(cells) == 0 || samples[testSplit]+samples[freshSplit] == 0 {
		return nil
	}
	seen, err := teach.TrainedOn(outsideAuthors(cells)...)
	if err != nil {
		return err
	}
	var finals []*finalTest
	for _, split := range []string{testSplit, freshSplit} {
		if samples[split] == 0 {
			continue
		}
		all := rowsIn(cells[0], split)
		if len(all) == 0 && split == freshSplit {
			return p.fault(cells[0], errors.New("fresh_samples needs fresh problems; set fresh_problems, or make fresh_samples 0"))
		}
		for _, c := range cells {
			if c.Config.Task != cells[0].Config.Task && digestRows(rowsIn(c, split)) != digestRows(all) {
				return p.fault(c, fmt.Errorf("its %s rows are not those of the row %q, and a final test is the same for all; give it a [[task]] of its own", split, cells[0].Row.Name))
			}
		}
		rows := all
		if seen != nil {
			rows = slices.DeleteFunc(slices.Clone(all), seen)
		}
		if len(rows) == 0 {
			return p.fault(cells[0], fmt.Errorf("a model was tuned on every %s row, so none is left for the final test", split))
		}
		finals = append(finals, &finalTest{split, samples[split], rows, digestRows(rows), len(all) - len(rows)})
	}
	for _, c := range cells {
		c.finals = finals
	}
	cells[0].givesBase = t.reference == nil
	return nil
}

// samples is by split.
func (t *Task) samples(options Options) map[string]int {
	samples := map[string]int{testSplit: t.finalSamples, freshSplit: t.freshSamples}
	for split, given := range map[string]*int{testSplit: options.FinalSamples, freshSplit: options.FreshSamples} {
		if given != nil {
			samples[split] = *given
		}
	}
	return samples
}

func rowsIn(c *Cell, split string) []task.Example {
	if split == freshSplit {
		return c.Config.Task.Fresh
	}
	return c.Config.Task.Test
}

func digestRows(rows []task.Example) string {
	digests := make([]string, len(rows))
	for i, row := range rows {
		digests[i] = digest(row.Case)
	}
	return digest(digests)
}

// outsideAuthors names the students, teachers and mutators that the study does not train.
func outsideAuthors(cells []*Cell) (models []string) {
	for _, c := range cells {
		for _, role := range c.Config.Authors() {
			if role.Name != teach.StudentRole || c.trainer == nil {
				models = append(models, *role.Model)
			}
		}
	}
	return models
}
