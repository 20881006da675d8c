package task

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tipster/lm"
	"tipster/task/countdown"
	"tipster/task/table"
	"tipster/verifier"
)

// countdownRequest defines the benchmark, so it is quoted word for word: it is the prompt of TinyZero
// (Pan et al. 2025) as Learning to Teach uses it.
const countdownRequest = "A conversation between User and Assistant. The user asks a question, and the Assistant solves it. " +
	"The assistant first thinks about the reasoning process in the mind and then provides the user with the answer.\n" +
	"User: Using the numbers [%s], create an equation that equals %d. " +
	"You can use basic arithmetic operations (+, -, *, /) and each number can only be used once. " +
	"Show your work in <think> </think> tags. And return the final answer in <answer> </answer> tags, " +
	"for example <answer> (1 + 2) / 3 </answer>.\n" +
	"Assistant: Let me solve this step by step."

const (
	numbersColumn       = "nums"
	targetColumn        = "target"
	maxCountdownNumbers = 16
	defaultProblems     = 3000
	maxProblems         = 1_000_000
)

var countdownKind = kind{
	prepare: refuseLabels,
	defaults: func(*loader, []Example) (string, lm.Sampling) {
		return "You are a helpful assistant.", lm.Sampling{MaxTokens: 1024, Temperature: 0.6, TopK: 20, TopP: 0.95}
	},
	stratum: func(e *Example) string { return strconv.Itoa(len(e.Numbers)) },
	showWorking: func(e *Example) string {
		answer, _ := countdownAnswer(e)
		return thought(e.Reasoning) + answer
	},
}

func problemOf(e *Example) countdown.Problem {
	target, _ := strconv.Atoi(e.Target) // Countdown wrote it
	return countdown.Problem{Numbers: e.Numbers, Target: target}
}

// Countdown is the problem of reaching target with each of the numbers once.
func Countdown(numbers []int, target int) Example {
	return countdownExample(slices.Clone(numbers), target)
}

// requestParts stand before, between and after the numbers and the target.
var requestParts = strings.Split(strings.Replace(countdownRequest, "%d", "%s", 1), "%s")

// countdownExample keeps numbers. It leaves no garbage, as a file may hold a million problems.
func countdownExample(numbers []int, target int) Example {
	width := 0
	for _, number := range numbers {
		width = max(width, len(strconv.Itoa(number)))
	}
	text := append(make([]byte, 0, 1024), requestParts[0]...)
	for i, number := range numbers {
		digits := strconv.Itoa(number)
		// The benchmark printed a NumPy array, which pads every number to the widest.
		for range width - len(digits) + min(i, 1) {
			text = append(text, ' ')
		}
		text = append(text, digits...)
	}
	wanted := strconv.Itoa(target)
	text = append(append(append(text, requestParts[1]...), wanted...), requestParts[2]...)
	return NewExample(verifier.Case{Input: string(text), Target: wanted, Numbers: numbers})
}

// Brief is an example's input without the wording that every input has, where the task can tell that apart.
func Brief(e Example) string {
	listed, worded := strings.CutPrefix(e.Input, requestParts[0])
	if !worded || len(e.Numbers) == 0 {
		return e.Input
	}
	listed, _, _ = strings.Cut(listed, "]")
	return "[" + listed + "] equals " + e.Target + "."
}

// ReadProblem reads the two cells of a Countdown problem.
func ReadProblem(numbersCell, targetCell string) (numbers []int, target int, err error) {
	numbers, ok := parseNumbers(numbersCell)
	if !ok {
		return nil, 0, fmt.Errorf(`the numbers are %.40q; write "nums" as 1 to %d whole numbers, none negative, such as [2, 54, 17]`, numbersCell, maxCountdownNumbers)
	}
	if target, ok = wholeNumber(targetCell); !ok {
		return nil, 0, fmt.Errorf("the target %.40q is not a whole number", targetCell)
	}
	return numbers, target, nil
}

// isCountdown reports that the file has Countdown's columns, and that no other is the input.
func isCountdown(spec Spec, file *table.Table) bool {
	return table.NameKey(cmp.Or(spec.Input, numbersColumn)) == numbersColumn &&
		len(columnsNamed(file, numbersColumn)) > 0 && len(columnsNamed(file, targetColumn)) > 0
}

func (l *loader) readCountdown(file *table.Table) ([]Example, error) {
	numbersAt, err := findColumn(file, cmp.Or(l.spec.Input, numbersColumn), "--input")
	if err != nil {
		return nil, err
	}
	targetAt, err := findColumn(file, cmp.Or(l.spec.Target, targetColumn), "--target")
	if err != nil {
		return nil, err
	}
	extra, err := l.findExtras(file)
	if err != nil {
		return nil, err
	}
	l.notef("%s: %d Countdown problems", file.Path, len(file.Rows))
	examples := make([]Example, len(file.Rows))
	for i, row := range file.Rows {
		numbers, target, err := ReadProblem(row.Cells[numbersAt], row.Cells[targetAt])
		if err != nil {
			return nil, file.Errorf(row.Line, "%v", err)
		}
		examples[i] = countdownExample(numbers, target)
		extra.fill(&examples[i], file, row)
	}
	return examples, nil
}

func (l *loader) generateCountdown() ([]Example, error) {
	count := cmp.Or(l.spec.Problems, defaultProblems)
	if count < minInputs || count > maxProblems {
		return nil, fmt.Errorf("the setting problems must be %d to %d, but is %d", minInputs, maxProblems, count)
	}
	if l.spec.Group != "" {
		return nil, fmt.Errorf("generated problems have no column %q to group by; leave out the setting group, or give --data FILE", l.spec.Group)
	}
	l.notef("%d Countdown problems generated from split_seed %d", count, l.spec.SplitSeed)
	examples := make([]Example, count)
	for i, problem := range countdown.Generate(count, l.spec.SplitSeed) {
		examples[i] = Countdown(problem.Numbers, problem.Target)
		examples[i].File, examples[i].Row = "generated problems", i+1
	}
	return examples, nil
}
