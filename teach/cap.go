package teach

import (
	"fmt"
	"slices"

	"tipster/eval"
	"tipster/task"
)

// checkCap refuses a cap that the base prompt breaks, as that is the answer when nothing beats it.
func (l *lesson) checkCap() error {
	if l.MaxPromptTokens == 0 {
		return nil
	}
	if l.method.Varies != nil && l.method.Varies(l.Tuning) {
		return fmt.Errorf("the method %s gives each input a prompt of its own, so max_prompt_tokens cannot hold; bound it with --shots or tip_tokens", l.Method)
	}
	tokens, err := l.evaluator.PromptTokens(l.evaluator.Base())
	if err == nil && tokens > l.MaxPromptTokens {
		return fmt.Errorf("max_prompt_tokens is %d, but the base prompt takes %d with the chat template; raise it, or give a shorter --base-prompt", l.MaxPromptTokens, tokens)
	}
	return err
}

// overCap holds too for a prompt that cannot be counted.
func (l *lesson) overCap(policy task.Policy) bool {
	prompt, fixed := policy.(task.Prompt)
	if !fixed || l.MaxPromptTokens == 0 {
		return false
	}
	tokens, err := l.evaluator.PromptTokens(prompt)
	return err != nil || tokens > l.MaxPromptTokens
}

func (l *lesson) noteCap(candidates []eval.Candidate) {
	over := slices.DeleteFunc(slices.Clone(candidates), func(c eval.Candidate) bool { return !l.overCap(c.Policy) })
	if len(over) > 0 {
		l.note("%d of the %d prompts tried were over max_prompt_tokens, %d, and could not be chosen.", len(over), len(candidates), l.MaxPromptTokens)
	}
}
