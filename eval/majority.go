package eval

import (
	"tipster/task"
	"tipster/verifier"
)

// Majority is the sheet of always giving the commonest target of known, as the reply to each of rows.
func Majority(v verifier.Verifier, known, rows []task.Example) (Sheet, error) {
	counts, commonest := map[string]int{}, ""
	for _, example := range known {
		if counts[example.Target]++; counts[example.Target] > counts[commonest] {
			commonest = example.Target
		}
	}
	sheet := Sheet{Examples: rows}
	for _, example := range rows {
		verdict, err := v.Verify(example.Case, commonest)
		if err != nil {
			return sheet, RowError(example, err)
		}
		sheet.Outcomes = append(sheet.Outcomes, []Outcome{{Result: verdict, Output: commonest}})
	}
	return sheet, nil
}
