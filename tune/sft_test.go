package tune

import (
	"testing"

	"tipster/task"
)

func TestAShareOfTheProblemsIsAskedBriefly(t *testing.T) {
	rows := make([]task.Example, 50)
	for i := range rows {
		rows[i] = task.Countdown([]int{1, 2, i}, 3+i)
	}
	for share, want := range map[float64]int{0: 0, 0.5: 25, 0.8: 40} {
		brief := 0
		for i, row := range briefly(rows, share) {
			if row.Input != rows[i].Input {
				brief++
			}
			if row.Key() != rows[i].Key() {
				t.Fatalf("row %d would not be known as trained on", i)
			}
		}
		if brief != want {
			t.Errorf("a share of %v gave %d of 50, want %d", share, brief, want)
		}
	}
}
