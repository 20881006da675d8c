package teach

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tipster/run"
	"tipster/task"
)

// rowSet holds a hash of each row's Key, which ignores spacing and the order of Countdown's numbers.
type rowSet map[uint64]struct{}

func hashRow(row task.Example) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(row.Key())) // a hash never fails
	return hash.Sum64()
}

func (s rowSet) add(row task.Example) { s[hashRow(row)] = struct{}{} }

func (s rowSet) has(row task.Example) bool {
	_, found := s[hashRow(row)]
	return found
}

func (s rowSet) text() (text []byte) {
	for _, hash := range slices.Sorted(maps.Keys(s)) {
		text = fmt.Appendf(text, "%016x\n", hash)
	}
	return text
}

// runOf is the folder that a model would have if it were a tune run: its adapter and its checkpoints are models too.
func runOf(model string) string {
	switch dir := filepath.Dir(model); {
	case filepath.Base(model) == run.StudentAdapterFile:
		return dir
	case filepath.Base(dir) == run.CheckpointDir && filepath.Ext(model) == ".gguf":
		return filepath.Dir(dir)
	}
	return model
}

// readTrained gives the rows that a model was trained on, which are none unless it is a tune run.
func readTrained(model string) (rowSet, error) {
	model = runOf(model)
	rows, path := rowSet{}, filepath.Join(model, run.TrainedRowsFile)
	if model == "" || !run.Has(model, run.StudentAdapterFile) || !run.Has(model, run.ManifestFile) {
		return rows, nil
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing, so the rows that the model was trained on cannot be left out; an empty file says that there are none", path)
	}
	for line := range strings.FieldsSeq(string(text)) {
		hash, err := strconv.ParseUint(line, 16, 64)
		if err != nil {
			return nil, fmt.Errorf("%s is damaged: %w", path, err)
		}
		rows[hash] = struct{}{}
	}
	return rows, err
}

// TrainedOn gives a test of whether any of the models, if it is a tune run, has been trained on a row,
// in that run or one before it. It is nil if they have been trained on none.
func TrainedOn(models ...string) (func(task.Example) bool, error) {
	all := rowSet{}
	for _, model := range slices.Compact(slices.Sorted(slices.Values(models))) {
		rows, err := readTrained(model)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, rows)
	}
	if len(all) == 0 {
		return nil, nil
	}
	return all.has, nil
}

// Authors are the roles with a hand in the student's replies, so that what they were trained on is not held out.
func (s *Settings) Authors() []Role {
	return slices.DeleteFunc(s.Roles(), func(role Role) bool { return !role.Needed || role.Name == JudgeRole })
}

// leaveOutTrained takes the rows that any of the Authors was trained on out of validation and test.
func (l *lesson) leaveOutTrained() error {
	for _, role := range l.Authors() {
		seen, err := readTrained(*role.Model)
		if role.Name == StudentRole {
			l.tuning.seen = seen
		}
		if err == nil && len(seen) > 0 {
			err = l.leaveOut(seen, role)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *lesson) leaveOut(seen rowSet, role Role) error {
	t := *l.Task // other runs may share it
	for _, split := range []struct {
		name string
		rows *[]task.Example
	}{{"validation", &t.Validation}, {"test", &t.Test}} {
		all := len(*split.rows)
		*split.rows = slices.DeleteFunc(slices.Clone(*split.rows), seen.has)
		if left := len(*split.rows); left == 0 {
			return fmt.Errorf("none of the %d %s rows is held out: the %s %s was trained on them; give other rows, or the splits that it was tuned with", all, split.name, role.Name, *role.Model)
		} else if left < all {
			l.note("%d of the %d %s rows are left out: the %s was trained on them.", all-left, all, split.name, role.Name)
		}
	}
	l.Task = &t
	return nil
}
