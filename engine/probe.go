package engine

import "tipster/lm"

// calibrationChat shows int8 what a model's activations are like.
var calibrationChat = []lm.Message{
	{Role: lm.System, Content: "You are a careful assistant. Answer briefly, and give only the label when you are asked for one."},
	{Role: lm.User, Content: "Which team should get this message: billing, shipping or accounts?\n\n\"i was charged twice on 14 March ($39.99) and my parcel still has n't come ...\""},
	{Role: lm.Assistant, Content: "billing"},
	{Role: lm.User, Content: "Make 61 from [7, 9, 2], using each number once. Put the result in <answer> tags."},
	{Role: lm.Assistant, Content: "Try 7 + 9 = 16, and 16 * 2 = 32: too small. Try 7 * 9 = 63, and 63 - 2 = 61. That works!\n<answer>7 * 9 - 2</answer>"},
	{Role: lm.User, Content: "Summarize this.\nAnna: are we still on for Friday?\nTom: sorry, I'm in Lisbon until the 20th :(\nAnna: OK, next week then"},
	{Role: lm.Assistant, Content: "Tom is travelling, so he and Anna will meet a week later than they had planned."},
	{Role: lm.User, Content: "Who built the first lighthouses, and why? Reply in French, then as JSON."},
	{Role: lm.Assistant, Content: "Les Grecs les ont construits pour guider leurs navires près des côtes.\n\n" + //nolint:misspell // French
		"```json\n{\"builders\": [\"Greeks\"], \"century\": -3, \"purpose\": \"to guide ships\"}\n```"},
	{Role: lm.User, Content: "the film is a slow , tender study of grief that never quite earns its ending ."},
	{Role: lm.Assistant, Content: "**Mixed.** The critic admires its mood, although the story disappoints:\n\n1. Praise: \"tender\"\n2. Blame: the ending"},
	{Role: lm.User, Content: "Tell me more."},
}

// probeChat is what int8 is then judged on.
var probeChat = []lm.Message{
	{Role: lm.User, Content: "A bakery sells 48 rolls in the morning and half as many after noon. Each roll costs $2. How much does it take in a day?"},
	{Role: lm.Assistant, Content: "After noon it sells 48 / 2 = 24 rolls. In all, that is 48 + 24 = 72 rolls. At $2 each, the bakery takes in 72 * 2 = $144."},
	{Role: lm.User, Content: `Is this review positive or negative? "The kettle leaks, and nobody answered my emails."`},
	{Role: lm.Assistant, Content: "Negative. The customer says that the product is faulty and that the company did not reply."},
	{Role: lm.User, Content: "Write a Python function that counts the words in a string, and then explain why the sky is blue."},
	{Role: lm.Assistant, Content: "```python\ndef count_words(text):\n    return len(text.split())\n```\n\nSunlight is a mixture of all colours. " +
		"The molecules of the air scatter short wavelengths much more than long ones, so blue light reaches our eyes from every part of the sky."},
	{Role: lm.User, Content: "Thank you. Now say that in one sentence."},
}

// probeTokens lays a chat out for the model, and cuts it to one batch.
func (r *resident) probeTokens(chat []lm.Message) ([]int32, error) {
	tokens, err := r.tokenizer.Encode(lm.Input{Messages: chat})
	if err != nil { // a base model has no template
		var text string
		for _, message := range chat {
			text += message.Content + "\n\n"
		}
		tokens, err = r.tokenizer.Encode(lm.Input{Text: text})
	}
	return tokens[:min(len(tokens), r.context, cpuLimits.Rows)], err
}
