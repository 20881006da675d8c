package rlloop

import (
	"cmp"
	"slices"
	"strings"

	"tipster/task"
)

// brief is what the teacher is asked. A small teacher left to itself talks about the instruction
// before and after giving it, so its reply is opened for it and cut at stop.
type brief struct{ ask, opening, stop string }

// In these, {base} stands for the base prompt and {labels} for the labels.
var (
	// Shown no rewrites, a small teacher returns near copies of the base prompt.
	oneWordBrief = brief{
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

	labelBrief = betterInstruction("An AI assistant labels texts.",
		" The assistant must reply with one label and nothing else: {labels}.")

	countdownBrief = betterInstruction(
		"An AI assistant solves arithmetic puzzles. It gets three or four numbers and a target, and must reach the target with +, -, * and /, using every number once.",
		" Suggest a way to search, and have it put the final expression between <answer> and </answer>.")

	generalBrief = betterInstruction("An AI assistant has a job to do.", "")
)

func betterInstruction(job, demand string) brief {
	return brief{
		ask:     job + " It is given this instruction:\n\n{base}\n\nWrite a better instruction for it, in one or two short sentences." + demand,
		opening: "Here is a better instruction:",
		stop:    "\n\n",
	}
}

// brief fills in the task's brief, or the user's, in one pass, so that a base prompt or a label that
// looks like a placeholder stays text.
func (s Settings) brief(t *task.Task) brief {
	b := generalBrief
	switch {
	case s.MetaPrompt != "":
		b = brief{ask: s.MetaPrompt}
	case slices.ContainsFunc(t.Labels, func(label string) bool { return strings.Contains(label, " ") }):
		b = labelBrief
	case len(t.Labels) > 0:
		b = oneWordBrief
	case t.VerifierName == "countdown":
		b = countdownBrief
	}
	fill := strings.NewReplacer("{base}", t.BasePrompt, "{labels}", either(t.Labels)).Replace
	return brief{fill(b.ask), fill(cmp.Or(s.TipOpening, b.opening)), cmp.Or(s.TipStop, b.stop)}
}

// either is "a, b or c".
func either(labels []string) string {
	last := len(labels) - 1
	if last < 1 {
		return strings.Join(labels, "")
	}
	return strings.Join(labels[:last], ", ") + " or " + labels[last]
}
