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

// Fixed puts forward a given prompt, with only its first demonstrations if shots is set.
var Fixed = method.Method{
	Paper: []string{asPublished, `whole_splits = true`},
	Cost:  noSteps,
	Start: func(_ context.Context, env *method.Env) (method.Search, error) {
		if env.Prompt+env.PromptFile+env.Manual == "" {
			return nil, errors.New("the method fixed needs a prompt; give --prompt TEXT, --prompt-file FILE or --set manual=NAME")
		}
		prompt, err := givenPrompt(env)
		shown := len(prompt.Demonstrations)
		prompt.Demonstrations = prompt.Demonstrations[:min(shown, env.ShotsOr(shown))]
		return method.Ready{{Policy: prompt}}, err
	},
}

func noSteps(method.Settings) method.Cost { return method.Cost{} }

// givenPrompt is the one that the settings name, or else the base prompt.
func givenPrompt(env *method.Env) (task.Prompt, error) {
	given := slices.DeleteFunc([]string{env.Prompt, env.PromptFile, env.Manual}, func(s string) bool { return s == "" })
	manual, known := env.Task.Manual[env.Manual]
	switch {
	case len(given) > 1:
		return task.Prompt{}, errors.New("give only one of prompt, prompt_file and manual")
	case env.Prompt != "":
		return task.Prompt{Instruction: env.Prompt}, nil
	case env.PromptFile != "":
		return policy.ReadPrompt(env.PromptFile)
	case known:
		return manual, nil
	case env.Manual != "" && len(env.Task.Manual) == 0:
		return task.Prompt{}, fmt.Errorf("the task %s has no manual prompts; give --prompt TEXT", env.Task.Name)
	case env.Manual != "":
		names := slices.Sorted(maps.Keys(env.Task.Manual))
		return task.Prompt{}, fmt.Errorf("the task %s has no manual prompt %q; choose from: %s", env.Task.Name, env.Manual, strings.Join(names, ", "))
	}
	return env.Evaluator.Base(), nil
}
