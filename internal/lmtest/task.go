package lmtest

import (
	"fmt"
	"strings"
	"testing"

	"tipster/lm"
	"tipster/task"
	"tipster/verifier"
)

// BasePrompt is that of Task.
const BasePrompt = "Label it."

var labels = []string{"yes", "no"}

// Task is a greedy task with two labels in turn. Its inputs, such as "test 7 no", start with the
// name of their split and end with their label.
func Task(t testing.TB, train, validation, test int) *task.Task {
	t.Helper()
	judge, err := verifier.New("label", verifier.Options{Labels: labels})
	if err != nil {
		t.Fatal(err)
	}
	var id uint64
	split := func(name string, rows int) []task.Example {
		examples := make([]task.Example, rows)
		for i := range examples {
			id++
			label := labels[i%len(labels)]
			examples[i] = task.Example{Case: verifier.Case{Input: fmt.Sprint(name, " ", i, " ", label), Target: label}, ID: id, File: name + ".csv", Row: i + 2}
		}
		return examples
	}
	return &task.Task{
		Name: "scripted", BasePrompt: BasePrompt, Labels: labels, LabelSetting: labels, Placement: task.System,
		VerifierName: "label", Verifier: judge, Metric: verifier.Metrics(judge)[0], Sampling: lm.Sampling{MaxTokens: 4},
		Train: split("train", train), Validation: split("validation", validation), Test: split("test", test),
	}
}

func labelsOf(input string) (right, wrong string) {
	if strings.HasSuffix(input, labels[0]) {
		return labels[0], labels[1]
	}
	return labels[1], labels[0]
}
