package teach

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"

	"tipster/run"
	"tipster/task"
	"tipster/verifier"
)

// splitRow is a line of a saved split.
type splitRow struct {
	ID         uint64          `json:"id,string"`
	Input      string          `json:"input"`
	Target     string          `json:"target"`
	References []string        `json:"references,omitempty"`
	Numbers    []int           `json:"nums,omitempty"`
	Group      string          `json:"group,omitempty"`
	Reasoning  string          `json:"reasoning,omitempty"`
	Fields     json.RawMessage `json:"fields,omitempty"`
	Row        int             `json:"row"`
}

func splitRows(examples []task.Example) iter.Seq[*splitRow] {
	return func(yield func(*splitRow) bool) {
		var row splitRow
		for _, e := range examples {
			if row = (splitRow{e.ID, e.Input, e.Target, e.References, e.Numbers, e.Group, e.Reasoning, json.RawMessage(e.Fields), e.Row}); !yield(&row) {
				return
			}
		}
	}
}

func splitsOf(t *task.Task) map[string][]task.Example {
	return map[string][]task.Example{"train": t.Train, "validation": t.Validation, "test": t.Test}
}

// hashSplit is the SHA-256 of a split's file.
func hashSplit(examples []task.Example) (string, error) {
	hash := sha256.New()
	err := run.EncodeLines(hash, splitRows(examples))
	return hex.EncodeToString(hash.Sum(nil)), err
}

// ReadSplit visits the examples that the run in dir saved as its train, validation or test split.
func ReadSplit(dir, split string, visit func(task.Example)) error {
	path := filepath.Join(dir, run.SplitFile(split))
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("the run's %s rows cannot be read: %w", split, err)
	}
	defer file.Close()
	decoder := json.NewDecoder(bufio.NewReader(file))
	for line := 1; ; line++ {
		var row splitRow
		if err := decoder.Decode(&row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s, line %d is damaged: %w", path, line, err)
		}
		c := verifier.Case{Input: row.Input, Target: row.Target, References: row.References, Numbers: row.Numbers, Fields: string(row.Fields)}
		visit(task.Example{Case: c, ID: row.ID, File: path, Row: line, Group: row.Group, Reasoning: row.Reasoning})
	}
}
