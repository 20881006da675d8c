package rlloop

// What the teacher is asked. {base} stands for the base prompt and {labels} for the labels.
const (
	labelMetaPrompt = `An AI assistant labels texts. It is given this instruction:

{base}

Write a better instruction for it, in one or two short sentences. The assistant must reply with exactly one of these labels and nothing else: {labels}.`

	countdownMetaPrompt = `An AI assistant solves arithmetic puzzles. It gets three or four numbers and a target, and must reach the target with +, -, * and /, using every number once. It is given this instruction:

{base}

Write a better instruction for it, in one or two short sentences. Suggest a way to search, and have it put the final expression between <answer> and </answer>.`

	generalMetaPrompt = `An AI assistant is given this instruction:

{base}

Write a better instruction for the same job, in one or two short sentences.`

	// A small teacher left to itself talks about the instruction before and after giving it. So its
	// reply is opened for it, and the tip ends with its first paragraph.
	tipOpening = "Here is a better instruction:"
	tipStop    = "\n\n"
)
