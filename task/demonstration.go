package task

import (
	"strings"

	"tipster/task/countdown"
)

// Demonstration is the example as a turn to show the student. With reasoning, its reply shows the
// working too. It is not ok where the task knows no such reply.
func (t *Task) Demonstration(e Example, reasoning bool) (turn Turn, ok bool) {
	reply := e.Target
	switch {
	case reasoning && (e.Reasoning != "" || len(e.Numbers) == 0):
		reply = e.Reasoning
	case len(e.Numbers) > 0:
		reply, _ = countdownReply(&e, reasoning)
	}
	return Turn{Input: e.Input, Output: reply}, reply != ""
}

// countdownReply is the solver's answer, after its search if reasoning is wanted.
func countdownReply(e *Example, reasoning bool) (reply string, ok bool) {
	if !reasoning {
		return countdownAnswer(e)
	}
	problem := problemOf(e)
	trace, expression, ok := countdown.Trace(problem.Numbers, problem.Target)
	if !ok {
		return "", false
	}
	return thought(trace) + answered(expression), true
}

func countdownAnswer(e *Example) (answer string, ok bool) {
	problem := problemOf(e)
	expression, ok := countdown.Solve(problem.Numbers, problem.Target)
	if !ok {
		return "", false
	}
	return answered(expression), true
}

func answered(expression string) string { return "<answer> " + expression + " </answer>" }

func thought(working string) string {
	working = strings.TrimSuffix(strings.TrimPrefix(working, "<think>"), "</think>")
	return "<think>\n" + strings.TrimSpace(working) + "\n</think>\n"
}
