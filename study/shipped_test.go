package study

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"tipster/task"
	"tipster/teach"
)

func planShipped(t *testing.T, path string, options Options) *Plan {
	t.Helper()
	study, err := Read(path)
	must(t, err)
	plan, err := study.Plan(options)
	must(t, err)
	return plan
}

func eachShipped(t *testing.T, test func(t *testing.T, path string)) {
	paths, err := filepath.Glob("../studies/*.toml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no studies: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path) })
	}
}

func TestEveryShippedCellResolves(t *testing.T) {
	eachShipped(t, func(t *testing.T, path string) {
		plan := planShipped(t, path, Options{})
		for _, c := range plan.Cells {
			var err error
			c.Config.Task, err = task.Describe(c.Config.Spec)
			must(t, err)
			if _, known := c.Config.Task.Manual[c.Config.Manual]; !known && c.Config.Manual != "" {
				t.Errorf("%v has no manual prompt %q", c, c.Config.Manual)
			}
			must(t, c.checkFigures())
			if c.Config.Budget == "" && c.Config.Steps == nil {
				t.Errorf("%v is left to the default budget", c)
			}
		}
		// A base line for a row of the same student and replies would mean that the rows' protocols differ.
		for _, l := range plan.lines()[1:] {
			if l.figure != base {
				continue
			}
			at := slices.IndexFunc(plan.Cells, func(c *Cell) bool { return l.name == baseLine+" for "+c.Row.Name })
			if s := plan.Cells[at].Config.Settings; s.Student == plan.Cells[0].Config.Settings.Student && !s.RankLabels && s.PartialCredit == 0 {
				t.Errorf("%v is not measured as the other rows are", plan.Cells[at])
			}
		}
	})
}

func TestTheSmallStudyHasEveryMethod(t *testing.T) {
	var methods []string
	for _, c := range planShipped(t, "../studies/small.toml", Options{Tasks: []string{"trec"}}).Cells {
		methods = append(methods, c.Config.Method)
	}
	if slices.Sort(methods); !slices.Equal(methods, teach.Methods()) {
		t.Errorf("it has %v, want %v", methods, teach.Methods())
	}
}

func TestShippedStudiesReadThePublicData(t *testing.T) {
	data := os.Getenv("TIPSTER_DATA")
	if data == "" {
		t.Skip("TIPSTER_DATA does not name the folder of public data")
	}
	read := map[string]bool{}
	eachShipped(t, func(t *testing.T, path string) {
		for _, c := range planShipped(t, path, Options{DataDir: data}).Cells {
			key := c.Config.Data + c.Config.Verifier
			if _, err := os.Stat(filepath.Dir(c.Config.Data)); read[key] || err != nil {
				continue // the folder need not have every task
			}
			read[key] = true
			loaded, err := task.Load(c.Config.Spec)
			must(t, err)
			if len(loaded.Train) == 0 || len(loaded.Validation) == 0 || len(loaded.Test) == 0 {
				t.Errorf("%v lacks a split", c)
			}
			if c.Task.Name == "countdown" && len(loaded.Test) != 50 {
				t.Errorf("%d test problems, want the paper's 50", len(loaded.Test))
			}
		}
	})
}
