package task

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// reversed is a file of the problems with their numbers in another order.
func reversed(t *testing.T, name string, examples []Example) string {
	t.Helper()
	var text strings.Builder
	for _, e := range examples {
		numbers := slices.Clone(e.Numbers)
		slices.Reverse(numbers)
		fmt.Fprintf(&text, "%v,%s\n", numbers, e.Target)
	}
	return writeFile(t, name, "nums,target\n"+text.String())
}

func wantApart(t *testing.T, got *Task) {
	t.Helper()
	home := map[string]int{}
	for set, examples := range [][]Example{got.Train, got.Validation, got.Test, got.Fresh} {
		for _, e := range examples {
			key := fmt.Sprint(slices.Sorted(slices.Values(e.Numbers)), e.Target)
			if other, seen := home[key]; seen && other != set {
				t.Fatalf("%s is in the sets %d and %d", key, other, set)
			}
			home[key] = set
		}
	}
}

func TestFreshProblemsAreTheSameAndInNoSplit(t *testing.T) {
	fresh := mustLoad(t, Spec{Task: "countdown", Problems: 20, FreshProblems: 200}).Fresh
	others := mustLoad(t, Spec{Task: "countdown", Problems: 100}).Train
	for name, spec := range map[string]Spec{
		"more problems":   {Problems: 20000},
		"a data file":     {Data: reversed(t, "data.csv", slices.Concat(fresh[:50], others))},
		"a val file":      {Problems: 20, Val: reversed(t, "val.csv", slices.Concat(fresh[:50], others))},
		"other test rows": {Problems: 20, Test: reversed(t, "test.csv", others[:3])},
	} {
		spec.Task, spec.FreshProblems = "countdown", 200
		got := mustLoad(t, spec)
		if wantApart(t, got); len(got.Fresh) != 200 || !reflect.DeepEqual(got.Fresh, fresh) {
			t.Errorf("%s: the fresh problems differ", name)
		}
	}
}

func TestFreshProblemsGiveWayToATestFile(t *testing.T) {
	spec := Spec{Task: "countdown", Problems: 20, FreshProblems: 30}
	spec.Test = reversed(t, "test.csv", mustLoad(t, spec).Fresh[:10])
	got := mustLoad(t, spec)
	if wantApart(t, got); len(got.Test) != 10 || len(got.Fresh) != 30 {
		t.Errorf("got %q", got.Notes)
	}
	again := &Task{VerifierName: "countdown", Test: got.Test}
	if err := again.DrawFresh(spec); err != nil || !reflect.DeepEqual(again.Fresh, got.Fresh) {
		t.Errorf("drawn again, they differ: %v", err)
	}
}

func TestFreshProblemsNeedCountdown(t *testing.T) {
	if _, err := Load(Spec{Task: "demo", FreshProblems: 5}); err == nil || !strings.Contains(err.Error(), "fresh_problems") {
		t.Errorf("got %v", err)
	}
}

func TestThePapersProblemsAreHeldOut(t *testing.T) {
	dir := os.Getenv("TIPSTER_DATA")
	if dir == "" {
		t.Skip("TIPSTER_DATA does not name the folder of public data")
	}
	for _, data := range []string{"", filepath.Join(dir, "countdown/train_10k.parquet")} {
		got := mustLoad(t, Spec{Task: "countdown", Data: data, Test: filepath.Join(dir, "countdown/rloo-outputs.jsonl"), Problems: 40000, FreshProblems: 500})
		if wantApart(t, got); len(got.Test) != 50 || len(got.Fresh) != 500 {
			t.Errorf("got %q", got.Notes)
		}
	}
}
