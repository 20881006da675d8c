package policy

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"tipster/task"
	"tipster/verifier"
)

func shown(t *testing.T, p task.Policy, e task.Example) (outputs string) {
	t.Helper()
	prompts, err := p.Prompts(t.Context(), []task.Example{e})
	if err != nil {
		t.Fatal(err)
	}
	for _, turn := range prompts[0].Demonstrations {
		outputs += turn.Output
	}
	return outputs
}

func TestNearestTextsShareRareWordsAndComeLast(t *testing.T) {
	nearest := &Nearest{Retrieval: Retrieval{Prefix: task.Prompt{Demonstrations: []task.Turn{{Output: ">"}}}, Shots: 2}}
	for i, input := range []string{"the cat sat", "the dog sat", "the red Zebra ran", "the end", "猫が好き"} {
		nearest.Pool = append(nearest.Pool, Shot{Turn: task.Turn{Input: input, Output: fmt.Sprint(i)}})
	}
	for input, want := range map[string]string{"the red zebra ran, the dog too": ">12", "the cat sat": ">31", "犬が好き": ">04"} {
		if got := shown(t, nearest, task.Example{Case: verifier.Case{Input: input}}); got != want {
			t.Errorf("%q was shown %s, want %s", input, got, want)
		}
	}
}

func TestNearestPuzzlesAreComparedOnAStandardScale(t *testing.T) {
	nearest := &Nearest{Retrieval: Retrieval{Shots: 1, Pool: []Shot{
		{Turn: task.Turn{Output: "four"}, Numbers: []int{10, 10, 10, 30}, Target: "50"},
		{Turn: task.Turn{Output: "three"}, Numbers: []int{10, 20, 30}, Target: "60"},
		{Turn: task.Turn{Output: "far"}, Numbers: []int{70, 80, 90}, Target: "900"},
	}}}
	if got := shown(t, nearest, task.Countdown([]int{10, 20, 30}, 50)); got != "three" {
		t.Errorf("got %s", got)
	}
}

func TestDrawnSetsAreStratifiedAndDependOnTheInputAlone(t *testing.T) {
	drawn := &Drawn{Retrieval: Retrieval{Shots: 4}}
	for i := range 50 {
		stratum := string("aaaaaaaaab"[i%10])
		drawn.Pool = append(drawn.Pool, Shot{Turn: task.Turn{Input: fmt.Sprint(i), Output: stratum}, Stratum: stratum})
	}
	examples := []task.Example{{ID: 1}, {ID: 2}, {ID: 1}}
	prompts, _ := drawn.Prompts(t.Context(), examples)
	if got := shown(t, drawn, examples[0]); strings.Count(got, "b") != 2 || len(got) != 4 {
		t.Errorf("the strata shown are %s", got)
	}
	if !reflect.DeepEqual(prompts[0], prompts[2]) || reflect.DeepEqual(prompts[0], prompts[1]) {
		t.Errorf("got %+v", prompts)
	}
}
