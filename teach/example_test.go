package teach_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"tipster/lm"
	"tipster/task"
	"tipster/teach"
	"tipster/verifier"
)

// A program's own rows and verifier, a run, and its policy on a new input. The student is a toy, so
// that this needs no model; engine.Open gives a real one.
func Example() {
	ctx := context.Background()
	out, err := os.MkdirTemp("", "run")
	check(err)
	defer os.RemoveAll(out)

	var rows []task.Row
	for i := range 100 {
		rows = append(rows, task.Row{Input: fmt.Sprint("gate ", i), Target: fmt.Sprint("GATE ", i)})
	}
	shouts := func(c verifier.Case, output string) (score float64, feedback string, err error) {
		if output != strings.ToUpper(c.Input) {
			return 0, "The reply is not the input in capitals.", nil
		}
		return 1, "", nil
	}

	settings, err := teach.Resolve(func(s *teach.Settings) error {
		s.Method, s.Steps, s.Shots, s.BasePrompt = "random-shot", new(1), new(2), "Repeat the text."
		return nil
	})
	check(err)
	config := teach.Config{Settings: settings, Student: mimic{}, Out: out}
	config.Task, err = task.Build(settings.Spec, task.Parts{Data: rows, Verifier: verifier.NewCustom("shouts-1", shouts)})
	check(err)
	result, err := teach.Run(ctx, config)
	check(err)
	fmt.Printf("%.2f to %.2f on %d held-out rows\n", result.Base.Score, result.Learned.Score, result.N)

	learned, err := teach.LoadPolicy(out)
	check(err)
	replies, err := learned.Answer(ctx, mimic{}, task.Row{Input: "last call"})
	check(err)
	fmt.Println(replies[0].Text)

	// Under another name, a verifier makes another run.
	config.Task, err = task.Build(settings.Spec, task.Parts{Data: rows, Verifier: verifier.NewCustom("shouts-2", shouts)})
	check(err)
	_, err = teach.Run(ctx, config)
	fmt.Println(strings.Contains(err.Error(), `verifier was "go:shouts-1" and is now "go:shouts-2"`))

	// Output:
	// 0.00 to 1.00 on 30 held-out rows
	// LAST CALL
	// true
}

// mimic repeats its input, in capitals if it has been shown a reply in capitals.
type mimic struct{ lm.Scorer } // which only label tasks call

func (mimic) Generate(_ context.Context, requests []lm.Request) ([]lm.Reply, error) {
	replies := make([]lm.Reply, len(requests))
	for i, request := range requests {
		last := len(request.Messages) - 1
		text, before := request.Messages[last].Content, request.Messages[last-1].Content
		if before == strings.ToUpper(before) {
			text = strings.ToUpper(text)
		}
		replies[i] = lm.Reply{Text: text, Finish: lm.Stop}
	}
	return replies, nil
}

func (mimic) Check(context.Context, []lm.Request) error { return nil }

func (mimic) CountTokens(text string) (int, error) { return len(strings.Fields(text)), nil }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
