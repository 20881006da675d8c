package task

// Demonstration is the example as a turn to show the student. With reasoning, its reply shows the
// working too. It is not ok where the task knows no such reply.
func (t *Task) Demonstration(e Example, reasoning bool) (turn Turn, ok bool) {
	if reasoning {
		return Turn{Input: e.Input, Output: e.Reasoning}, e.Reasoning != ""
	}
	return Turn{Input: e.Input, Output: e.Target}, len(e.Numbers) == 0
}
