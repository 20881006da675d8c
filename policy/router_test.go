package policy

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tipster/task"
	"tipster/verifier"
)

func TestCountdownHasFiveClusters(t *testing.T) {
	three, four := []int{1, 2, 3}, []int{1, 2, 3, 4}
	for _, test := range []struct {
		numbers []int
		target  int
		want    string
	}{
		{three, 30, "3 numbers, target up to 30"},
		{three, 31, "3 numbers, target 31 to 60"},
		{three, 60, "3 numbers, target 31 to 60"},
		{three, 61, "3 numbers, target over 60"},
		{four, 50, "4 numbers, target up to 50"},
		{four, 51, "4 numbers, target over 50"},
	} {
		problem := task.Countdown(test.numbers, test.target)
		if got := RoutingFor([]task.Example{problem}, 2).Cluster(problem); got != test.want {
			t.Errorf("%v to %d: %q, want %q", test.numbers, test.target, got, test.want)
		}
	}
}

func TestLengthClustersAreOfLikeSizeAndNeverEmpty(t *testing.T) {
	for _, test := range []struct{ lengths, want []int }{
		{[]int{6, 1, 5, 2, 4, 3}, []int{2, 4}},
		{[]int{3, 3, 3, 3, 3, 9}, []int{3}},
		{[]int{4, 4, 4}, nil},
		{[]int{4}, nil},
	} {
		var rows []task.Example
		for _, length := range test.lengths {
			rows = append(rows, task.Example{Case: verifier.Case{Input: strings.Repeat("é", length)}})
		}
		if got := RoutingFor(rows, 3); got.By != ByLength || !slices.Equal(got.Bounds, test.want) {
			t.Errorf("%v: %+v, want the bounds %v", test.lengths, got, test.want)
		}
	}
}

func TestAStoredRouterRoutesAlikeAndReadsNoAnswer(t *testing.T) {
	own := task.Prompt{Instruction: "Own.", Demonstrations: []task.Turn{{Input: "a", Output: "b"}}}
	fallback := task.Prompt{Instruction: "Fallback."}
	rows := []task.Example{{Case: verifier.Case{Input: "ab"}, Group: "seen"}, {Case: verifier.Case{Input: "abc"}, Group: "new"}}
	for _, routing := range []Routing{{By: ByGroup}, {ByLength, []int{2}}} {
		router := &Router{routing, map[string]task.Prompt{routing.Cluster(rows[0]): own}, fallback}
		text, err := json.Marshal(Stored{router})
		if err != nil {
			t.Fatal(err)
		}
		var loaded Stored
		if err := json.Unmarshal(text, &loaded); err != nil || loaded.ID() != router.ID() {
			t.Fatalf("%s: %v", text, err)
		}
		for _, target := range []string{"", "7", "99"} {
			rows[0].Target, rows[1].Target = target, target
			if got, err := loaded.Prompts(t.Context(), rows); err != nil || !reflect.DeepEqual(got, []task.Prompt{own, fallback}) {
				t.Errorf("by %s: %v, %v", routing.By, got, err)
			}
		}
	}
	if _, err := (&Router{Routing: Routing{By: "moon"}}).Prompts(t.Context(), rows); err == nil {
		t.Error("an unknown routing was followed")
	}
}
