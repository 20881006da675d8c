package task

import _ "embed" // for demo.csv

// The rows are model-written and model-labelled.
//
//go:embed demo.csv
var demoData []byte

var demoTask = builtin{
	defaults: Spec{Verifier: "label"},
	data:     demoData,
	dataName: "demo.csv",
}
