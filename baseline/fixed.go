// Package baseline has the methods that write no text: a given prompt, and demonstrations taken from
// the training rows (Learning to Teach, section 3.6, and PRL's manual prompts).
package baseline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tipster/method"
	"tipster/policy"
	"tipster/task"
)

// asPublished tests a baseline as it is, even where validation would prefer the base prompt, and
// however long that takes.
const asPublished = `
	select = false
	steps = 0`

// ErrNoPrompt refuses the method fixed with nothing to put forward.
var ErrNoPrompt = errors.New("the method fixed needs a prompt; give --prompt TEXT, --prompt-file FILE or --set manual=NAME")

// Fixed puts forward a given prompt, with only its first demonstrations if shots is set.
var Fixed = method.Method{
	Paper: []string{asPublished, `whole_splits = true`},
	Cost:  noSteps,
	Check: func(s method.Settings, t *task.Task) error {
		if s.Prompt+s.PromptFile+s.Manual == "" {
			return ErrNoPrompt
		}
		_, err := givenPrompt(s, t)
		return err
	},
	Start: func(_ context.Context, env *method.Env) (method.Search, error) {
		prompt, err := givenPrompt(env.Settings, env.Task)
		shown := len(prompt.Demonstrations)
		prompt.Demonstrations = prompt.Demonstrations[:min(shown, env.ShotsOr(shown))]
		return method.Ready{{Policy: prompt}}, err
	},
}

func noSteps(method.Settings) method.Cost { return method.Cost{} }

// givenPrompt is the one that the settings name, or else the base prompt.
func givenPrompt(s method.Settings, t *task.Task) (task.Prompt, error) {
	given := slices.DeleteFunc([]string{s.Prompt, s.PromptFile, s.Manual}, func(text string) bool { return text == "" })
	manual, known := t.Manual[s.Manual]
	switch {
	case len(given) > 1:
		return task.Prompt{}, errors.New("give only one of prompt, prompt_file and manual")
	case s.Prompt != "":
		return task.Prompt{Instruction: s.Prompt}, nil
	case s.PromptFile != "":
		return policy.ReadPrompt(s.PromptFile)
	case known:
		return manual, nil
	case s.Manual != "" && len(t.Manual) == 0:
		return task.Prompt{}, fmt.Errorf("the task %s has no manual prompts; give --prompt TEXT", t.Name)
	case s.Manual != "":
		names := slices.Sorted(maps.Keys(t.Manual))
		return task.Prompt{}, fmt.Errorf("the task %s has no manual prompt %q; choose from: %s", t.Name, s.Manual, strings.Join(names, ", "))
	}
	return task.Prompt{Instruction: t.BasePrompt}, nil
}
