package task

import (
	"regexp"
	"slices"

	"tipster/task/table"
)

const (
	treebank     = "the Stanford Sentiment Treebank (Socher et al. 2013)"
	treebankHome = "nlp.stanford.edu/sentiment"
	cornell      = "cs.cornell.edu/people/pabo/movie-review-data"
	labelledForm = "This task reads one file with a text and its label on each row, such as the papers' splits in github.com/beeevita/EvoPrompt, under data/cls"
	labelOnly    = " Reply with the label only."
)

func whereToGet(dataset, home string) string {
	return "this task reads " + dataset + " from your own files; its makers publish it at " + home + ". Give --data FILE, or --test FILE to score only"
}

// classification is one of the sets that EvoPrompt and PRL classify. The labels are in their order.
func classification(prompt, mi, ni, dataset, home string, aliases map[string]string, labels ...string) builtin {
	return builtin{
		defaults:       Spec{Verifier: "label", Labels: labels, BasePrompt: prompt + labelOnly},
		manual:         labelBaselines(mi, ni, labels),
		targets:        []string{"label_text"}, // copies that have it may number the labels otherwise
		aliases:        aliases,
		whereToGetData: whereToGet(dataset, home) + ". " + labelledForm,
		form:           labelledForm,
	}
}

func polarityTask(text, dataset, home string) builtin {
	return classification("Classify the sentiment of the "+text+" as positive or negative.",
		polarityMI, polarityWords.Replace(polarityNI), dataset, home,
		map[string]string{"neg": "negative", "pos": "positive", "terrible": "negative", "great": "positive"},
		"negative", "positive")
}

var sst5Task = classification("Classify the sentiment of the movie review as terrible, bad, okay, good or great.",
	sst5MI, sst5NI, treebank, treebankHome,
	map[string]string{"very negative": "terrible", "negative": "bad", "neutral": "okay", "positive": "good", "very positive": "great"},
	"terrible", "bad", "okay", "good", "great")

var subjTask = classification("Classify the sentence as subjective, if it gives an opinion, or objective, if it states facts or events.",
	subjMI, subjNI, "the subjectivity dataset (Pang and Lee 2004)", cornell, nil,
	"subjective", "objective")

var agnewsTask = func() builtin {
	b := classification("Classify the topic of the news article as World, Sports, Business or Tech.",
		agnewsMI, agnewsNI, "AG News (Zhang et al. 2015)", "github.com/zhangxiangxiao/Crepe",
		map[string]string{"Sci/Tech": "Tech"},
		"World", "Sports", "Business", "Tech")
	b.targets = append(b.targets, "Class Index")
	b.numbering = map[string][]string{"Class Index": agnewsClasses}
	b.arrange, b.input = arrangeAGNews, "{title} {description}"
	return b
}()

var agnewsClasses = []string{"", "World", "Sports", "Business", "Tech"}

// arrangeAGNews knows the published file by its three columns, of which the first counts from 1.
func arrangeAGNews(file *table.Table) {
	outside := func(row table.Row) bool { return len(row.Cells[0]) != 1 || row.Cells[0] < "1" || row.Cells[0] > "4" }
	switch {
	case len(file.Columns) != 3 || file.Columns[0].Labels != nil || slices.ContainsFunc(file.Rows, outside):
	case !file.HasHeader():
		file.Columns = []table.Column{{Name: "Class Index"}, {Name: "Title"}, {Name: "Description"}}
		file.Notes = append(file.Notes, file.Path+": read as AG News is published: the class from 1 to 4, a title and a description")
	case slices.ContainsFunc(file.Rows, func(row table.Row) bool { return row.Cells[0] == "4" }):
		file.Columns[0].Labels = agnewsClasses
	}
}

var trecTask = func() builtin {
	b := classification("Classify the question by the kind of answer that it asks for: Description, Entity, Expression (an abbreviation or its meaning), Human, Location or Number.",
		trecMI, trecNI, "the TREC questions (Voorhees and Tice 2000, labelled by Li and Roth 2002)", "cogcomp.seas.upenn.edu/Data/QA/QC",
		map[string]string{"DESC": "Description", "ENTY": "Entity", "ABBR": "Expression", "Abbreviation": "Expression", "HUM": "Human", "LOC": "Location", "NUM": "Number"},
		"Description", "Entity", "Expression", "Human", "Location", "Number")
	b.line = regexp.MustCompile(`^(?P<label>ABBR|DESC|ENTY|HUM|LOC|NUM):[a-z]+[ \t](?P<text>.+)`)
	b.targets = []string{"label_coarse_original", "coarse_label", "label-coarse", "label_text"}
	b.numbering = map[string][]string{
		"coarse_label": {"ABBR", "ENTY", "DESC", "HUM", "LOC", "NUM"},
		"label-coarse": {"DESC", "ENTY", "ABBR", "HUM", "NUM", "LOC"},
	}
	return b
}()

var samsumTask = builtin{
	defaults:       Spec{Verifier: "rouge", MaxTokens: 128, BasePrompt: "Summarize the conversation in one or two sentences. Reply with the summary only."},
	manual:         map[string]Prompt{"mi": {Instruction: samsumMI}},
	targets:        []string{"summary"},
	form:           "This task reads a file with a dialogue and its summary on each row, such as test.json from its makers' corpus.7z",
	whereToGetData: whereToGet("SAMSum (Gliwa et al. 2019)", "arxiv.org/abs/1911.12237") + ". The papers' splits are in github.com/beeevita/EvoPrompt, under data/sum",
}

var assetTask = builtin{
	defaults:       Spec{Verifier: "sari", MaxTokens: 128, BasePrompt: "Rewrite the sentence so that it is easier to read, and keep its meaning. Reply with the simpler text only."},
	manual:         map[string]Prompt{"mi": {Instruction: assetMI}},
	targets:        []string{"simplifications"},
	whereToGetData: whereToGet("ASSET (Alva-Manchego et al. 2020)", "github.com/facebookresearch/asset"),
}

var gsm8kTask = builtin{
	defaults:       Spec{Verifier: "number", MaxTokens: 512, BasePrompt: "Solve the math problem step by step. End your reply with the final answer as a number."},
	exactPrompt:    "Solve the math problem. Reply with the final answer only, as a number with no units or commas.",
	whereToGetData: whereToGet("GSM8K (Cobbe et al. 2021)", "github.com/openai/grade-school-math"),
}
