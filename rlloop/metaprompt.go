package rlloop

import (
	"cmp"
	"slices"
	"strings"

	"tipster/lm/draft"
	"tipster/method"
	"tipster/policy"
	"tipster/task"
)

// wording is what the teacher is asked, how its reply is opened, and where that is cut. In it, {base}
// stands for the base prompt, {labels} for the labels, {task} for the task's name and {input} for a problem,
// or for Countdown's {nums} and {target}.
type wording struct{ ask, opening, stop string }

var (
	// Shown no rewrites, a small teacher returns near copies of the base prompt.
	oneWordWording = wording{
		ask: `Rewrite each instruction in plain words, so that it asks for a one-word answer.

Instruction: Please perform Language Identification. Assign a label from ['english', 'french']. Return the label and nothing else.
Answers: english or french
Rewrite: Classify the language of the sentence as english or french. Reply with one word only.

Instruction: Decide if the tone of the email is formal or casual. Output just the class.
Answers: casual or formal
Rewrite: Give a one-word tone: casual or formal.

Instruction: You will see a headline. Tell me which section it belongs in (sport, business).
Answers: business or sport
Rewrite: Name the topic of the text as business or sport, in one word.

Now rewrite this one.

Instruction: {base}`,
		opening: "Answers: {labels}\nRewrite:",
		stop:    "\n",
	}

	labelWording = betterInstruction("An AI assistant labels texts.",
		" The assistant must reply with one label and nothing else: {labels}.")

	countdownWording = betterInstruction(
		"An AI assistant solves arithmetic puzzles. It gets three or four numbers and a target, and must reach the target with +, -, * and /, using every number once.",
		" Suggest a way to search, and have it put the final expression between <answer> and </answer>.")

	generalWording = betterInstruction("An AI assistant has a job to do.", "")
)

func betterInstruction(job, demand string) wording {
	return wording{
		ask:     job + " It is given this instruction:\n\n{base}\n\nWrite a better instruction for it, in one or two short sentences." + demand,
		opening: "Here is a better instruction:",
		stop:    "\n\n",
	}
}

// brief is a wording filled in for a task.
type brief struct {
	ask   []string // in pieces; one, if the teacher sees no problem
	marks []string // what goes between them
	reply draft.Part
}

func briefFor(env *method.Env, perProblem bool) brief {
	w := chooseWording(env, perProblem)
	b := brief{ask: []string{w.ask}, reply: draft.Part{Lead: fill(env.Task, cmp.Or(env.TipOpening, w.opening)), Tokens: env.TipTokens}}
	if stop := cmp.Or(env.TipStop, w.stop); stop != "" {
		b.reply.Stops = []string{stop}
	}
	if perProblem {
		if !policy.ProblemMark.MatchString(w.ask) {
			w.ask += "\nIt will be used on this input: {input}"
		}
		b.ask, b.marks = policy.ProblemMark.Split(w.ask, -1), policy.ProblemMark.FindAllString(w.ask, -1)
	}
	for i, piece := range b.ask {
		b.ask[i] = fill(env.Task, piece)
	}
	return b
}

func chooseWording(env *method.Env, perProblem bool) wording {
	t := env.Task
	switch countdown := t.VerifierName == "countdown"; {
	case env.MetaPrompt != "":
		return wording{ask: env.MetaPrompt}
	case !env.Steer && countdown && perProblem:
		return wording{ask: publishedPerProblem}
	case !env.Steer && countdown:
		return wording{ask: publishedFreeForm}
	case !env.Steer:
		return wording{ask: generalWording.ask}
	case slices.ContainsFunc(t.Labels, func(label string) bool { return strings.Contains(label, " ") }):
		return labelWording
	case len(t.Labels) > 0:
		return oneWordWording
	case countdown:
		return countdownWording
	}
	return generalWording
}

// fill works in one pass, so that a base prompt or a label that looks like a placeholder stays text.
func fill(t *task.Task, text string) string {
	return strings.NewReplacer("{base}", t.BasePrompt, "{labels}", draft.Either(t.Labels), "{task}", t.Name).Replace(text)
}
