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
