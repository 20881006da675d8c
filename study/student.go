package study

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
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
	if !tunes(c.Config.Method) {
		return c.Config.Settings.Student
	}
	if dir, err := filepath.Abs(c.Config.Out); err == nil {
		return dir
	}
	return c.Config.Out
}

// TakesStudent reports that the cell has the student of another, which may be still to train.
func (c *Cell) TakesStudent() bool { return c.trainer != nil }

// followsStudent says that the cell's student is not its own to keep: when that changes, it starts afresh.
func (c *Cell) followsStudent() bool { return c.trainer != nil || c.given }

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

// storedStudent is what a run's manifest says of its student.
type storedStudent struct {
	Student string
	Hashes  map[string]string
}

func readStoredStudent(dir string) (stored storedStudent, manifest []byte, err error) {
	if manifest, err = os.ReadFile(filepath.Join(dir, run.ManifestFile)); err == nil {
		err = toml.Unmarshal(manifest, &stored)
	}
	return stored, manifest, err
}

// asStored gives the cell's run with the student that its folder names, so that only the other settings
// are compared, and says if that is no longer its student. The same weights may lie at another path.
func (c *Cell) asStored() (config teach.Config, stale bool) {
	stored, _, err := readStoredStudent(c.Config.Out)
	if config = c.Config; !c.followsStudent() || err != nil { // teach.Stored says what is wrong with it
		return config, false
	}
	was, now := stored.Hashes[teach.StudentRole], config.Hashes[teach.StudentRole]
	if was == "" || now == "" {
		was, now = stored.Student, config.Settings.Student
	}
	config.Settings.Student, config.Hashes = stored.Student, maps.Clone(config.Hashes)
	delete(config.Hashes, teach.StudentRole)
	return config, was != now
}

// retire clears a folder for a run on another student. What it held is kept inside it.
func retire(dir string) error {
	_, manifest, err := readStoredStudent(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	folder, err := run.Open(dir, run.Plan{
		Manifest: func() ([]byte, error) { return manifest, err },
		Compare:  func([]byte) (run.Comparison, error) { return run.Comparison{Supersedes: true}, nil },
	})
	if err != nil {
		return err
	}
	return errors.Join(folder.Discard(), folder.Close())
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

func tunes(method string) bool {
	return slices.Contains([]string{"sft", "ipo", "rloo", "distill"}, method)
}
