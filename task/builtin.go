package task

import (
	"cmp"
	"fmt"
)

// builtin is a task that is known by name.
type builtin struct {
	defaults       Spec   // of the verifier, labels, base prompt and placement
	data           []byte // an embedded file, read when no --data is given
	dataName       string // its name, whose extension gives its format
	whereToGetData string // said when there is no file at all
}

var builtins = map[string]builtin{
	"countdown": countdownTask,
	"demo":      demoTask,
}

// findBuiltin returns, for no name, a task with no defaults.
func findBuiltin(name string) (builtin, error) {
	base, known := builtins[name]
	if !known && name != "" {
		return base, fmt.Errorf("unknown --task %q; the built-in tasks are %s. For a file of your own, give --data FILE", name, listKeys(builtins))
	}
	return base, nil
}

// fill puts the task's defaults where the user has set nothing.
func (b builtin) fill(spec Spec) Spec {
	spec.Verifier = cmp.Or(spec.Verifier, b.defaults.Verifier)
	spec.BasePrompt = cmp.Or(spec.BasePrompt, b.defaults.BasePrompt)
	spec.Placement = cmp.Or(spec.Placement, b.defaults.Placement)
	if len(spec.Labels) == 0 {
		spec.Labels = b.defaults.Labels
	}
	return spec
}
