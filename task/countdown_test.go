package task

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"tipster/lm"
)

func TestCountdownFromAFile(t *testing.T) {
	want := Countdown([]int{2, 54, 17}, 20)
	if !strings.Contains(want.Input, "numbers [ 2 54 17], create an equation that equals 20.") {
		t.Errorf("got %q", want.Input)
	}
	for content, spec := range map[string]Spec{
		"nums,target\n\"[2, 54, 17]\",20\n":  {},
		"Target;Nums\n20.0;[ 2 54 17]\n":     {Task: "countdown"},
		`{"nums":[2,54,17],"target":20}`:     {Verifier: "countdown"},
		"cards,goal\n2 54 17,20\n":           {Task: "countdown", Input: "cards", Target: "goal"},
		"nums\ttarget\n(2, 54, 17)\t20.00\n": {},
	} {
		spec.Test = writeFile(t, "problems.txt", content)
		got := mustLoad(t, spec)
		if e := got.Test[0]; e.Input != want.Input || e.ID != want.ID {
			t.Errorf("%q was read as %+v", content, e)
		}
		if result, err := got.Verifier.Verify(got.Test[0].Case, "<answer>54-2*17</answer>"); err != nil || result.Score != 1 {
			t.Errorf("%q: a right answer gives %+v, %v", content, result, err)
		}
		if got.Sampling != (lm.Sampling{MaxTokens: 1024, Temperature: 0.6, TopK: 20, TopP: 0.95}) {
			t.Errorf("sampling is %+v", got.Sampling)
		}
	}
}

func FuzzParseNumbers(f *testing.F) {
	for _, seed := range []string{"[2, 54, 17]", "[ 2 54 17]", "1.0;2", "[[1],[2]]", "-1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		numbers, ok := parseNumbers(cell)
		if !ok {
			return
		}
		if again, _ := parseNumbers(fmt.Sprint(numbers)); !slices.Equal(again, numbers) || slices.Min(numbers) < 0 {
			t.Fatalf("%q gives %v, which reads back as %v", cell, numbers, again)
		}
	})
}

func TestCountdownIsGenerated(t *testing.T) {
	got := mustLoad(t, Spec{Task: "countdown"})
	if len(got.Train) != 1500 || len(got.Validation) != 600 || len(got.Test) != 900 {
		t.Fatalf("got %q", got.Notes)
	}
	for _, e := range got.Train {
		for _, reasoning := range []bool{false, true} {
			turn, ok := got.Demonstration(e, reasoning)
			if !ok || scoreOf(t, got, e, turn.Output) != 1 || strings.HasPrefix(turn.Output, "<think>") != reasoning {
				t.Fatalf("%v -> %s is shown as %q", e.Numbers, e.Target, turn.Output)
			}
		}
	}
	if _, ok := got.Demonstration(Countdown([]int{1, 1}, 9), true); ok {
		t.Error("an unsolvable problem has a demonstration")
	}
	turns := got.Manual["strategy-examples"].Demonstrations
	if len(turns) != 2 || !strings.HasSuffix(turns[0].Output, "<answer> (104-58)+23 </answer>") || !strings.Contains(turns[1].Output, "105/7=15") {
		t.Errorf("the worked solutions are %q", turns)
	}
}

func TestReorderedNumbersDoNotStraddleSplits(t *testing.T) {
	held := mustLoad(t, Spec{Task: "countdown", Problems: 70}).Train[0]
	slices.Reverse(held.Numbers)
	path := writeFile(t, "test.csv", fmt.Sprintf("nums,target\n%v,%s\n", held.Numbers, held.Target))
	got := mustLoad(t, Spec{Task: "countdown", Problems: 70, Test: path})
	if len(got.Test) != 1 || len(got.Train)+len(got.Validation) != 69 {
		t.Errorf("got %q", got.Notes)
	}
}

func TestCountdownTracesOfAFile(t *testing.T) {
	path := writeFile(t, "a.csv", "nums,target,trace\n2 3,6,try a product\n2 3,5,<answer>2*3</answer>\n")
	got := mustLoad(t, Spec{Test: path, Reasoning: "trace"})
	if own, wrong := exampleAt(got, 2), exampleAt(got, 3); !strings.HasPrefix(own.Reasoning, "<think>\ntry a product\n</think>") || wrong.Reasoning != "" {
		t.Errorf("got %q and %q", own.Reasoning, wrong.Reasoning)
	}
}

func TestOnlyCountdownHasABriefForm(t *testing.T) {
	if got := Brief(Countdown([]int{2, 54, 17}, 20)); got != "[ 2 54 17] equals 20." {
		t.Errorf("got %q", got)
	}
	var text Example
	if text.Input = "[a] review"; Brief(text) != text.Input {
		t.Errorf("got %q", Brief(text))
	}
}
