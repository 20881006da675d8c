// Times learns a prompt that has a model write times of day on the 24-hour clock, from rows in memory
// and a verifier in Go, and then uses it on new inputs.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"time"

	"tipster/engine"
	"tipster/task"
	"tipster/teach"
	"tipster/verifier"
)

func main() {
	model := flag.String("model", "HuggingFaceTB/SmolLM2-360M-Instruct", "the student")
	out := flag.String("out", "runs/times", "the run's folder")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := learnAndAnswer(ctx, *model, *out, os.Stdout)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func rows() (all []task.Row) {
	for minutes := 0; minutes < 24*60; minutes += 15 {
		at := time.Time{}.Add(time.Duration(minutes) * time.Minute)
		all = append(all, task.Row{Input: at.Format("We meet at 3:04 pm."), Target: at.Format("15:04")})
	}
	return all
}

func scoreTime(c verifier.Case, output string) (score float64, feedback string, err error) {
	switch {
	case strings.TrimSpace(output) == c.Target:
		return 1, "Correct.", nil
	case strings.Contains(output, c.Target):
		return 0.5, "The time is right, but the reply should hold nothing else.", nil
	}
	return 0, "The reply should be " + c.Target + ".", nil
}

func learnAndAnswer(ctx context.Context, modelName, out string, w io.Writer) error {
	settings, err := teach.Resolve(func(s *teach.Settings) error {
		s.Method, s.Steps, s.Student = "random-shot", new(1), modelName
		s.BasePrompt, s.MaxTokens = "Give the time on the 24-hour clock.", 16
		return nil
	})
	if err != nil {
		return err
	}
	t, err := task.Build(settings.Spec, task.Parts{Data: rows(), Verifier: verifier.NewCustom("time-1", scoreTime)})
	if err != nil {
		return err
	}
	model, err := engine.Open(ctx, modelName, engine.Options{})
	if err != nil {
		return err
	}
	defer model.Close()

	result, err := teach.Run(ctx, teach.Config{
		Settings: settings, Task: t, Out: out, Student: model,
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%.2f to %.2f on %d held-out rows\n", result.Base.Score, result.Learned.Score, result.N)

	// The rest needs only the folder, and could be another program.
	learned, err := teach.LoadPolicy(out)
	if err != nil {
		return err
	}
	inputs := []task.Row{{Input: "We meet at 7:20 pm."}, {Input: "We meet at 9:05 am."}}
	replies, err := learned.Answer(ctx, model, inputs...)
	for i, reply := range replies {
		fmt.Fprintf(w, "%s -> %q\n", inputs[i].Input, reply.Text)
	}
	return err
}
