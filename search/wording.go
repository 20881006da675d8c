package search

// operator is one kind of request to the mutator. In its card, a word in braces stands for that
// field of a brief.
type operator struct {
	ask, card string
	lead      string // opens a steered reply
	tag       string // encloses a free one
}

const newInstruction, wrongReply = "New instruction:", "Wrong reply:"

func rewriting(ask, card string) operator { return operator{ask, card, newInstruction, "prompt"} }

var (
	paraphrase = rewriting(
		"Rewrite an instruction for an AI assistant in other, plain words. It must ask for the same thing.",
		"Instruction: {own}")

	induce = rewriting(
		"An AI assistant must give the right reply to inputs like those below. Write a new instruction that tells it how, in plain words.",
		"{rows}\nInstruction: {own}")

	mend = rewriting(
		"An instruction led an AI assistant to wrong replies. Write a new instruction for the same job that prevents them, for any input.",
		"{rows}\nInstruction: {own}")

	criticize = operator{
		ask:  "An instruction led an AI assistant to wrong replies. Say in one sentence what is wrong with the instruction.",
		card: "{rows}\nInstruction: {own}",
		lead: "Fault:", tag: "fault",
	}

	repair = rewriting(
		"An instruction led an AI assistant to wrong replies. Write a new instruction for the same job that is free of the fault.",
		"{rows}\nFault: {critique}\nInstruction: {own}")

	crossAndMutate = rewriting(
		"Two instructions ask an AI assistant for the same thing. Cross them into one, and then change some of its words.",
		"Instruction: {own}\nInstruction: {first}")

	differ = rewriting(
		"Four instructions ask an AI assistant for the same thing. Find where A and B differ, and change those words. "+
			"Work them into the best one. Cross the result with the last instruction.",
		"Best: {best}\nA: {first}\nB: {second}\nInstruction: {own}")
)

// Even after lessons, a small mutator that starts with an instruction's first word copies the rest.
// So most replies are given other first words, each of which leads to one kind of change.
var (
	oneWordOpeners = []string{"In one word,", "Give a one-word", "Label the", "", "Name the", "With one word,", "Assign a one-word", "Rate the"}
	textOpeners    = []string{"Write", "First,", "You are", "", "Give", "Briefly", "Read the", "Carefully"}
)

// lesson is a brief on another task, with a good answer. Shown none, a small mutator returns a near
// copy of the instruction, or an essay on it.
type lesson struct {
	brief
	labels []string
	better string
}

var oneWordLessons = []lesson{
	{brief{
		own:      "Please perform Language Identification. Assign a label from ['english', 'french']. Return the label and nothing else.",
		first:    "Which language is this sentence in, english or french?",
		second:   "Identify the language with a single word.",
		best:     "Classify the language as english or french.",
		rows:     []shownRow{{input: "Il pleut encore.", reply: "It is raining again.", wanted: "french"}},
		critique: "It does not say that the reply must be one word.",
	}, []string{"english", "french"}, "Classify the language of the sentence as english or french. Reply with one word only."},
	{brief{
		own:      "Decide if the tone of the email is formal or casual. Output just the class.",
		first:    "Give the tone of the email.",
		second:   "Is the email casual or formal? One word.",
		best:     "Tell me the tone: casual or formal.",
		rows:     []shownRow{{input: "hey, lunch?", reply: "The tone of the email is", wanted: "casual"}},
		critique: "It is wordy, so the assistant writes a whole sentence.",
	}, []string{"casual", "formal"}, "Give a one-word tone: casual or formal."},
	{brief{
		own:      "You will see a headline. Tell me which section it belongs in (sport, business).",
		first:    "Name the topic of the headline.",
		second:   "Sort the text into business or sport with one word.",
		best:     "Say whether the topic is business or sport.",
		rows:     []shownRow{{input: "Oil shares fall", reply: "That is bad news for", wanted: "business"}},
		critique: "It lets the assistant talk about the text in place of naming an answer.",
	}, []string{"business", "sport"}, "Name the topic of the text as business or sport, in one word."},
	{brief{
		own:      "Read the ticket and categorize its priority as low or high. Respond with the category.",
		first:    "What is the priority of the ticket?",
		second:   "Answer low or high for each text.",
		best:     "Rate the priority in one word.",
		rows:     []shownRow{{input: "The site is down!", reply: "I am sorry to hear", wanted: "high"}},
		critique: "It does not end with the words that the assistant may use.",
	}, []string{"low", "high"}, `What is the priority of the text? Answer in one word, "low" or "high".`},
}

var textLessons = []lesson{
	{brief{
		own:      "Please come up with a title for the article. Output the title.",
		first:    "Write a short title for the text.",
		second:   "Name the main event of the article.",
		best:     "Give the article a brief title.",
		rows:     []shownRow{{input: "The council voted on Monday to close the old bridge.", reply: "Sure! Here are some ideas:", wanted: "Council closes bridge"}},
		critique: "It does not say how long the reply should be, or what to leave out.",
	}, nil, "Write one title of a few words that says who did what. Start with the title itself."},
	{brief{
		own:      "Work out the date that the question asks for.",
		first:    "Count the days, then give the date.",
		second:   "Think first, and end with the date.",
		best:     "Find the date step by step.",
		rows:     []shownRow{{input: "What is 3 days after 30 May?", reply: "33 May", wanted: "2 June"}},
		critique: "It gives no method, so the assistant guesses.",
	}, nil, "List the facts given, count the days one short step at a time, and end with the date."},
	{brief{
		own:      "Correct the grammar of the sentence. Reply with the result only.",
		first:    "Fix the mistakes in the sentence.",
		second:   "Copy the sentence without its errors.",
		best:     "Repeat the sentence with good grammar.",
		rows:     []shownRow{{input: "She go home.", reply: "The woman returned to her house.", wanted: "She goes home."}},
		critique: "It does not say which words must stay as they are.",
	}, nil, "Repeat the sentence with its mistakes fixed. Keep every other word, and add no comment."},
	{brief{
		own:      "You will see an order. Tell me what the customer wants.",
		first:    "List what was ordered.",
		second:   "Name the items in a few words.",
		best:     "Say briefly what the customer ordered.",
		rows:     []shownRow{{input: "Two teas and a bun, please.", reply: "Coming right up!", wanted: "2 teas, 1 bun"}},
		critique: "It lets the assistant answer the text in place of working on it.",
	}, nil, "What does the customer order? Answer with the items and their numbers, on one line."},
}
