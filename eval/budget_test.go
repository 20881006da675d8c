package eval

import (
	"testing"
	"time"

	"tipster/internal/lmtest"
)

func TestParseLimit(t *testing.T) {
	for text, want := range map[string]Limit{"": {}, "5m": {Time: 5 * time.Minute}, "2000calls": {Calls: 2000}, "7 calls": {Calls: 7}} {
		if got, err := ParseLimit(text); got != want || err != nil {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"5", "0", "0s", "-1m", "0calls", "-3calls", "1.5calls", "calls", "soon"} {
		if got, err := ParseLimit(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestATimeBudgetIsPricedAtTheMeasuredSpeed(t *testing.T) {
	e, student := setUp(t, 10, 1, nil)
	student.Clock, student.PerCall = &lmtest.Clock{}, 50*time.Millisecond
	e.Budget = NewBudget(Limit{Time: 100 * time.Second}, student.Clock.Now)
	if _, err := e.Score(t.Context(), Grid(prompts("a", "b"), e.Task.Train)); err != nil {
		t.Fatal(err)
	}
	if b := e.Budget; b.Spent() != 0.01 || b.Buys(0.25) != 500 || b.Buys(-1) != 0 || b.Describe(1.5) != "2m30s" {
		t.Errorf("spent %v, a quarter buys %d, one and a half is %s", b.Spent(), b.Buys(0.25), b.Describe(1.5))
	}
}
