package study

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"tipster/run"
	"tipster/teach"
)

// readStudentFrom gives a row the one whose student it takes, and that row's tasks unless it has some.
func (s *Study) readStudentFrom(row *Row) (err error) {
	if row.studentFrom, err = s.rowAbove(row, "student_from"); row.studentFrom == nil {
		return err
	}
	if row.from == nil {
		row.tasks = row.studentFrom.tasks
	}
	for _, e := range row.allEntries() {
		if e.key == "student" {
			return e.errorf("a row with student_from has that row's student, so it cannot set student")
		}
	}
	return nil
}

// seedFor is the seed of the row's run that a cell with the given seed takes its student from.
func (r *Row) seedFor(seed uint64) uint64 {
	if len(r.seeds) == 1 {
		return r.seeds[0]
	}
	return seed
}

// givenModels reads each ROW=MODEL. A row's name may have = in it, so the longest that fits is meant.
func (s *Study) givenModels(pairs []string) (map[*Row]string, error) {
	given := map[*Row]string{}
	for _, pair := range pairs {
		var named *Row
		for _, row := range s.Rows {
			if strings.HasPrefix(pair, row.Name+"=") && (named == nil || len(row.Name) > len(named.Name)) {
				named = row
			}
		}
		if named == nil || pair == named.Name+"=" {
			return nil, fmt.Errorf("%s: write --use as ROW=MODEL, with one of the rows %s", s.Path, quotedList(names(s.Rows)))
		}
		if given[named] != "" {
			return nil, fmt.Errorf("--use names the row %q twice", named.Name)
		}
		given[named] = pair[len(named.Name)+1:]
	}
	return given, nil
}

// endStudent names the model that the cell ends with: its own folder, if it tunes.
func (c *Cell) endStudent() string {
	if !teach.Tunes(c.Config.Method) {
		return c.Config.Settings.Student
	}
	if dir, err := filepath.Abs(c.Config.Out); err == nil {
		return dir
	}
	return c.Config.Out
}

// TakesStudent reports that the cell has the student of another, which may be still to train.
func (c *Cell) TakesStudent() bool { return c.trainer != nil }

func (c *Cell) studentReady() error {
	if c.trainer != nil && c.trainer.Result == nil {
		return fmt.Errorf("it needs the student of the row %q, which has not finished", c.trainer.Row.Name)
	}
	return nil
}

// identify gives the cell its Hashes. A student that is still to be trained has none.
func (p *Plan) identify(ctx context.Context, c *Cell) error {
	if p.identifier == nil {
		return nil
	}
	config := c.Config
	if c.studentReady() != nil {
		config.Settings.Student = ""
	}
	err := p.identifier(ctx, &config)
	c.Config.Hashes = config.Hashes
	return err
}

// studentAsStored names a student that is still to be trained as the cell's run does: with no weights
// to compare, one that has moved with the study's folder would pass for another.
func (c *Cell) studentAsStored() string {
	var stored struct{ Student string }
	manifest, err := os.ReadFile(filepath.Join(c.Config.Out, run.ManifestFile))
	if c.studentReady() == nil || err != nil || toml.Unmarshal(manifest, &stored) != nil { // teach says what is wrong with it
		return c.Config.Settings.Student
	}
	return stored.Student
}

// modelsAfter names the models that the cells from the given one on may still load.
func (p *Plan) modelsAfter(at int) (models []string) {
	for _, c := range p.Cells[at:] {
		if c.Status() == Finished {
			continue
		}
		for _, role := range c.Config.Roles() {
			if role.Needed {
				models = append(models, *role.Model)
			}
		}
		models = append(models, c.endStudent())
	}
	return slices.Compact(slices.Sorted(slices.Values(models)))
}
