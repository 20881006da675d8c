package task

import _ "embed" // for demo.csv

// demoData is 480 short pieces of customer feedback, half of them positive. The rows were written and labelled by a
// language model (model-labelled), and none was kept or dropped for how a student answers it.
//
//go:embed demo.csv
var demoData []byte

var demoTask = builtin{
	defaults: Spec{
		Verifier:   "label",
		Labels:     []string{"negative", "positive"},
		BasePrompt: "Classify the sentiment of the customer's feedback as positive or negative. Reply with the label only.",
	},
	data:     demoData,
	dataName: "demo.csv",
}
