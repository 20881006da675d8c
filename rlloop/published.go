package rlloop

// These meta-prompts define the published methods, so they are quoted from Appendix E of Learning to
// Teach for Test-Time Reasoning (Erdogan and Can). The appendix leaves out the two examples of the
// second; those here are ours.
const (
	publishedFreeForm = `Task: Write a helpful system prompt for an AI assistant that solves Countdown puzzles. The assistant is given 3-4 numbers and a target, and must combine them using +, -, *, / (each number used once) to reach the target.

Here are two examples of system prompts that work well:

Example 1:
You are an expert at Countdown puzzles. Strategy: try multiplication first to quickly approach the target. If you overshoot, use subtraction to correct. If multiplication is not useful, fall back to addition. Always use each number exactly once. Verify your final equation.

Example 2:
To solve Countdown, look at the relationship between the target and the available numbers. For large targets, multiply first. For small targets, try subtraction. Use division only when it gives a whole number. Always check that each number appears exactly once in your final expression.

Now write a different system prompt (under 100 words, single focused paragraph):

System prompt:`

	publishedPerProblem = `Task: Write a helpful system prompt for an AI assistant that will solve this specific Countdown puzzle.

Puzzle: combine the numbers {nums} using +, -, *, / (each used exactly once) to reach the target {target}.

Example, for numbers [3, 20, 7] and target 53:
The target is larger than the sum of the numbers, so multiply. 20 times 3 is close to 53; see whether the last number closes the gap. Use each number once.

Example, for numbers [61, 12, 38, 9] and target 26:
Any product is far too large, so add and subtract. Start from 61 minus 38, then see what 12 and 9 can add. Use each number once.

Now write a different system prompt for the puzzle with numbers {nums} and target {target} (under 80 words, single focused paragraph, mention concrete observations about these specific numbers):

System prompt:`
)
