package cli

import (
	"cmp"
	"fmt"
	"strings"

	"tipster/study"
	"tipster/teach"
)

// studyJSON is what `study --json` prints. A dry run has no table.
type studyJSON struct {
	Cells []cellJSON   `json:"cells"`
	Table *study.Table `json:"table,omitempty"`
}

type cellJSON struct {
	Row    string        `json:"row"`
	Task   string        `json:"task"`
	Seed   uint64        `json:"seed"`
	Folder string        `json:"folder"`
	Status string        `json:"status"`
	Error  string        `json:"error,omitempty"`
	Result *teach.Result `json:"result,omitempty"`
}

func cellsJSON(plan *study.Plan) []cellJSON {
	cells := make([]cellJSON, len(plan.Cells))
	for i, c := range plan.Cells {
		cells[i] = cellJSON{c.Row.Name, c.Task.Name, c.Config.Seed, c.Config.Out, c.Status(), "", c.Result}
		if c.Err != nil {
			cells[i].Error = c.Err.Error()
		}
	}
	return cells
}

// describeStudy says what was read for each task, and how much there is to do.
func (con console) describeStudy(plan *study.Plan) {
	for i, c := range plan.Cells {
		if i == 0 || c.Task != plan.Cells[i-1].Task {
			con.stderr.logf("task %s:", c.Task.Name)
			con.describeTask(c.Config.Task)
		}
	}
	con.stderr.logf("%s, %d finished before", counted(len(plan.Cells), "cell"), countCells(plan, study.Finished))
}

func countCells(plan *study.Plan, status string) (count int) {
	for _, c := range plan.Cells {
		if c.Status() == status {
			count++
		}
	}
	return count
}

func (con console) printCells(plan *study.Plan, asJSON bool) error {
	if asJSON {
		return con.stdout.jsonLine(studyJSON{Cells: cellsJSON(plan)})
	}
	rows := [][]string{{"row", "task", "seed", "method", "limit", "status", "folder"}}
	for _, c := range plan.Cells {
		s := c.Config.Settings
		limit := cmp.Or(s.Budget, teach.DefaultBudget)
		if s.Steps != nil {
			limit = strings.TrimSuffix(counted(*s.Steps, "step")+", "+s.Budget, ", ")
		}
		rows = append(rows, []string{c.Row.Name, c.Task.Name, fmt.Sprint(s.Seed), s.Method, limit, c.Status(), c.Config.Out})
	}
	con.stdout.table(rows)
	return nil
}

func (con console) printStudy(plan *study.Plan, asJSON bool) error {
	table := plan.Table()
	if asJSON {
		return con.stdout.jsonLine(studyJSON{cellsJSON(plan), &table})
	}
	con.stdout.table(table.Lines)
	con.stdout.printf("\n%s\n", strings.Join(table.Notes, "\n"))
	for _, final := range table.Finals {
		con.stdout.printf("\nFinal test: %s\n", final.Title())
		for _, t := range final.Tables() {
			t.Lines[0][0] = t.Topic
			con.stdout.printf("\n")
			con.stdout.table(t.Lines)
		}
		con.stdout.printf("\n%s\n", strings.Join(final.Notes(), "\n"))
	}
	return nil
}
