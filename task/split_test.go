package task

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
	"tipster/verifier"
)

func labelled(input, target string) Example {
	return NewExample(verifier.Case{Input: input, Target: target})
}

// sortedByLabel makes distinct examples, as many of each label as counts says.
func sortedByLabel(counts ...int) (examples []Example) {
	for label, count := range counts {
		for range count {
			examples = append(examples, labelled(fmt.Sprint(len(examples)), fmt.Sprint(label)))
		}
	}
	return examples
}

func splitWith(t rapid.TB, seed uint64, given splits) splits {
	t.Helper()
	for i := range given {
		given[i] = slices.Clone(given[i])
	}
	var got Task
	if err := got.split(given, splitter{seed: seed, stratum: labelKind.stratum}); err != nil {
		t.Fatal(err)
	}
	return splits{got.Train, got.Validation, got.Test}
}

// imbalance is the most that any label's count in part is from its share of whole.
func imbalance(part, whole []Example) float64 {
	excess := map[string]float64{}
	for _, e := range whole {
		excess[e.Target] -= float64(len(part)) / float64(len(whole))
	}
	for _, e := range part {
		excess[e.Target]++
	}
	most := 0.0
	for _, value := range excess {
		most = max(most, math.Abs(value))
	}
	return most
}

func TestSplitsAndTheirPrefixesAreStratified(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		examples := sortedByLabel(rapid.SliceOfN(rapid.IntRange(5, 60), 2, 6).Draw(t, "counts")...)
		for i, split := range splitWith(t, rapid.Uint64().Draw(t, "seed"), splits{train: examples}) {
			if off := imbalance(split, examples); off > 2 {
				t.Fatalf("a label is %.1f rows off its share of %s", off, splitNames[i])
			}
			for end := range split {
				if off := imbalance(split[:end], split); off > 1.5 {
					t.Fatalf("a label is %.1f rows off its share of the first %d of %s", off, end, splitNames[i])
				}
			}
		}
	})
}

func TestNoInputStraddlesSplitsAndNoneIsLost(t *testing.T) {
	anExample := rapid.Custom(func(t *rapid.T) Example {
		return labelled(rapid.StringMatching(`[a-e]{1,2}`).Draw(t, "input"), rapid.StringMatching(`[xy]`).Draw(t, "target"))
	})
	property.Check(t, func(t *rapid.T) {
		given := splits{train: append(sortedByLabel(5, 5), rapid.SliceOf(anExample).Draw(t, "data")...)}
		for _, split := range []int{validation, test} {
			if rapid.Bool().Draw(t, "has a file") {
				given[split] = append(rapid.SliceOf(anExample).Draw(t, "held out"), labelled(splitNames[split], "x"))
			}
		}
		// An input's rows are those of the most held-out file that has it.
		want := map[string]int{}
		for _, file := range given {
			counts := map[string]int{}
			for _, e := range file {
				counts[e.Input]++
				want[e.Input] = counts[e.Input]
			}
		}
		seed := rapid.Uint64().Draw(t, "seed")
		got := splitWith(t, seed, given)
		counts, home := map[string]int{}, map[string]int{}
		for split, examples := range got {
			if len(examples) == 0 {
				t.Fatalf("%s is empty", splitNames[split])
			}
			for _, e := range examples {
				if other, seen := home[e.Input]; seen && other != split {
					t.Fatalf("%q is in %s and %s", e.Input, splitNames[other], splitNames[split])
				}
				home[e.Input] = split
				counts[e.Input]++
			}
		}
		if !reflect.DeepEqual(counts, want) || len(given[test]) > 0 && len(got[test]) != len(given[test]) {
			t.Fatalf("rows of each input: got %v, want %v", counts, want)
		}
		given[train] = rapid.Permutation(given[train]).Draw(t, "row order")
		if !reflect.DeepEqual(splitWith(t, seed, given), got) {
			t.Fatal("the order of the rows changed the splits")
		}
	})
}

func TestSplitSizes(t *testing.T) {
	file := []Example{labelled("a", "0"), labelled("b", "1")}
	for _, c := range []struct {
		given splits
		want  [splitCount]int
	}{
		{splits{train: sortedByLabel(5, 5)}, [...]int{5, 2, 3}},
		{splits{train: sortedByLabel(150, 50)}, [...]int{100, 40, 60}},
		{splits{train: sortedByLabel(4000, 4000)}, [...]int{6000, 1000, 1000}},
		{splits{train: sortedByLabel(35, 35), test: file}, [...]int{50, 20, 2}},
		{splits{train: sortedByLabel(40, 40), validation: file}, [...]int{50, 2, 30}},
		{splits{file[:1], file[1:], sortedByLabel(1500)}, [...]int{1, 1, 1500}},
	} {
		got := splitWith(t, 0, c.given)
		if sizes := [...]int{len(got[train]), len(got[validation]), len(got[test])}; sizes != c.want {
			t.Errorf("got %v, want %v", sizes, c.want)
		}
	}
}

func TestSplitSeedChoosesTheRows(t *testing.T) {
	path := writeFile(t, "data.csv", rows("item #,@", "no", "yes"))
	held := func(seed uint64) (lines []int) {
		for _, e := range mustLoad(t, Spec{Data: path, SplitSeed: seed}).Test {
			lines = append(lines, e.Row)
		}
		return slices.Sorted(slices.Values(lines))
	}
	if !slices.Equal(held(1), held(1)) || slices.Equal(held(1), held(2)) {
		t.Errorf("seeds 1, 1 and 2 hold out lines %v, %v and %v", held(1), held(1), held(2))
	}
}

func TestOverlapIsReported(t *testing.T) {
	data := writeFile(t, "data.csv", rows("item #,@", "no", "yes"))
	got := mustLoad(t, Spec{Data: data, Test: writeFile(t, "test.tsv", "label\ttext\nno\titem 0\nyes\titem 1\n")})
	if notes := strings.Join(got.Notes, "\n"); !strings.Contains(notes, "2 of 20 rows left out of train") {
		t.Errorf("the notes are:\n%s", notes)
	}
	if _, err := Load(Spec{Data: data, Test: data}); err == nil || !strings.Contains(err.Error(), "none is left for train") {
		t.Errorf("one file for two splits gives %v", err)
	}
}

func TestOtherFormsOfAnInputDoNotStraddleSplits(t *testing.T) {
	content := rows("café no #,@", "a", "b") + rows("cafe\u0301 no #,@", "a", "b") + rows("café\u00a0no  #,@", "a", "b")
	got := mustLoad(t, Spec{Data: writeFile(t, "a.csv", content)})
	home := map[int]int{}
	for split, examples := range (splits{got.Train, got.Validation, got.Test}) {
		for _, e := range examples {
			if other, seen := home[e.Row%20]; seen && other != split {
				t.Errorf("%q is in %s and %s", e.Input, splitNames[other], splitNames[split])
			}
			home[e.Row%20] = split
		}
	}
	if len(home) != 20 {
		t.Errorf("%d of 20 inputs are left", len(home))
	}
}

// Stored runs hash their splits, so these must never change.
func TestSplitsAreStable(t *testing.T) {
	var rows strings.Builder
	for _, e := range everyExample(mustLoad(t, Spec{Task: "demo"})) {
		fmt.Fprintln(&rows, e.ID, e.Row, e.Target)
	}
	if got := Digest(rows.String()); got != "a93adda696eef2e9" {
		t.Errorf("the splits' digest is %s", got)
	}
}
