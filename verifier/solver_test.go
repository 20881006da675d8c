package verifier_test

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
	"tipster/task/countdown"
	"tipster/verifier"
)

func TestCountdownAgreesWithTheSolver(t *testing.T) {
	v, err := verifier.New("countdown", verifier.Options{})
	if err != nil {
		t.Fatal(err)
	}
	solved := 0
	property.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.IntRange(1, 20), 3, 4).Draw(t, "numbers")
		target := rapid.IntRange(1, 40).Draw(t, "target")
		answer, solvable := countdown.Solve(numbers, target)
		if solvable {
			solved++
		} else {
			answer, _ = countdown.Solve(numbers, target+1)
		}
		isRight := func(numbers []int) bool {
			got, err := v.Verify(verifier.Case{Numbers: numbers, Target: strconv.Itoa(target)}, "<answer>"+answer+"</answer>")
			if err != nil {
				t.Fatal(err)
			}
			return got.Score == 1
		}
		if isRight(numbers) != solvable || isRight(append(numbers, 1)) || isRight(numbers[1:]) {
			t.Fatalf("%q is misjudged for %v and %d, where solvable is %v", answer, numbers, target, solvable)
		}
	})
	if solved == 0 {
		t.Error("no problem had a solution")
	}
}
