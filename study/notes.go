package study

import (
	"fmt"
	"slices"

	"tipster/teach"
)

// notes says how to read the table, and why any cell failed.
func (p *Plan) notes(blocks []block) []string {
	notes := []string{"Test scores: the mean, and ± the SD where there are several seeds. " +
		gainMark + ": with every seed, the 95% interval of the gain over the base prompt is above zero, in the run's own metric."}
	if slices.ContainsFunc(p.Cells, (*Cell).sits) {
		notes[0] = "That is each run's own test, which its budget may cut short; the final tests follow. " + notes[0]
	}
	if slices.ContainsFunc(p.Cells, func(c *Cell) bool { return teach.Tunes(c.Config.Method) }) {
		notes = append(notes, "A row that tunes its student keeps the base prompt, and its gain is over the student that it started from.")
	}
	var even []string
	for _, b := range blocks {
		if b.rows != "" && !b.uneven() {
			even = append(even, b.task.Name+" "+b.rows)
		}
	}
	if len(even) > 0 {
		notes = append(notes, "Test rows: "+list(even)+".")
	}
	if slices.ContainsFunc(blocks, block.uneven) {
		notes = append(notes, "Cells were tested on different numbers of rows (n), so their scores compare only roughly. "+
			"The base line is from the largest test. Each gain is over the base prompt on the cell's own rows, as in "+CSVFile+".")
	}
	if slices.ContainsFunc(p.Cells, func(c *Cell) bool { return slices.Contains(c.Row.report, sampled) }) {
		notes = append(notes, "Sampled: prompts drawn from the teacher with no selection. With one seed, the SD is over those prompts.")
	}
	for _, c := range p.Cells {
		if c.Err != nil {
			notes = append(notes, fmt.Sprintf("Failed: %v: %v", c, c.Err))
		}
	}
	return notes
}
