package task

import "strings"

// These define the papers' baselines, so they are quoted word for word, as EvoPrompt (Guo et al. 2024)
// publishes them. MI is the manual instruction of Zhang et al. 2022, and NI is from Natural
// Instructions (Mishra et al. 2021).
const (
	polarityMI = `Please perform Sentiment Classification task. Given the sentence, assign a sentiment label from ['negative', 'positive']. Return label only without any other text.`
	polarityNI = `In this task, you are given sentences from movie reviews. The task is to classify a sentence as "great" if the sentiment of the sentence is positive or as "terrible" if the sentiment of the sentence is negative.`
	sst5MI     = `Please perform Sentiment Classification task. Given the sentence, assign a sentiment label from ['terrible', 'bad', 'okay', 'good', 'great']. Return label only without any other text.`
	sst5NI     = `In this task, you are given sentences from movie reviews. Based on the given review, classify it to one of the five classes: (1) terrible, (2) bad, (3) okay, (4) good, and (5) great.`
	agnewsMI   = `Please perform News Classification task. Given the news item, assign a label from ['World', 'Sports', 'Business', 'Tech']. Return label only without any other text.`
	agnewsNI   = `In this task, you are given a news article. Your task is to classify the article to one out of the four topics "World", "Sports", "Business", "Tech" if the article"s main topic is relevant to the world, sports, business, and technology, correspondingly. If you are not sure about the topic, choose the closest option.`
	trecMI     = `Please perform Question Classification task. Given the question, assign a label from ['Description', 'Entity', 'Expression', 'Human', 'Location', 'Number']. Return label only without any other text.`
	trecNI     = `You are given a question. You need to detect which category better describes the question. Answer with "Description", "Entity", "Expression", "Human", "Location", and "Number".`
	subjMI     = `Please perform Subjectivity Classification task. Given the sentence, assign a label from ['subjective', 'objective']. Return label only without any other text.`
	subjNI     = `In this task, you are given sentences from reviews. The task is to classify a sentence as "subjective" if the opinion of the sentence is subjective or as "objective" if the opinion of the sentence is objective.`

	samsumMI = `How would you rephrase that in a few words?`
	assetMI  = `Simplify the text.`
)

// polarityWords makes the NI prompt ask for the task's labels.
var polarityWords = strings.NewReplacer(`"great"`, `"positive"`, `"terrible"`, `"negative"`)

// labelBaselines ends ni with the line that PRL (Appendix E) gives to baselines. Every mi has its own.
func labelBaselines(mi, ni string, labels []string) map[string]Prompt {
	ni += LabelOnlyLine(labels)
	return map[string]Prompt{"mi": {Instruction: mi}, "ni": {Instruction: ni}}
}

const countdownStrategy = "Work by search. Sort the numbers from largest to smallest, and first try adding and subtracting them with each choice of signs. " +
	"If none reaches the target, multiply or divide two numbers to get near it, and close the gap with the rest. " +
	"Check the arithmetic of every attempt, and never repeat one that failed. " +
	"Once an attempt equals the target and uses every number exactly once, stop and give that expression alone in the answer tags."

// countdownBaselines' examples hold a number over 99, so that neither is a problem of the benchmark.
func countdownBaselines() map[string]Prompt {
	var turns []Turn
	for _, e := range []Example{Countdown([]int{23, 104, 58}, 69), Countdown([]int{7, 105, 12}, 27)} {
		reply, _ := countdownReply(&e, true)
		turns = append(turns, Turn{Input: e.Input, Output: reply})
	}
	return map[string]Prompt{
		"strategy":          {Instruction: countdownStrategy},
		"strategy-examples": {Instruction: countdownStrategy, Demonstrations: turns},
	}
}

// LabelOnlyLine is the sentence that PRL's Appendix E puts after a baseline's prompt.
func LabelOnlyLine(labels []string) string {
	last := len(labels) - 1
	return " Return only label '" + strings.Join(labels[:last], "', '") + "' or '" + labels[last] + "' without any other text."
}
