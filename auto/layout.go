package auto

import "tipster/task"

// layout is where the instruction goes, and what is put around each input. The zero layout is the task's own.
type layout struct {
	placement task.Placement
	frame     task.Frame
}

var (
	labelLayouts = []layout{
		{},
		{task.Each, task.Frame{Before: `Text: "`, After: `"`}},
		{frame: task.Frame{Before: `Text: "`, After: "\"\nLabel:"}},
		{frame: task.Frame{After: " ->"}},
	}
	// A small student would copy quotation marks into its reply.
	textLayouts = []layout{{}, {task.Each, task.Frame{Before: "Text: "}}}
)

// firstLayouts are tried at the start, and the rest only by a move.
const firstLayouts = 3

func (s *search) layouts() []layout {
	switch {
	case !s.TryLayouts || s.Task.Placement != task.System:
		return []layout{{}}
	case len(s.Task.Labels) > 0:
		return labelLayouts
	}
	return textLayouts
}
