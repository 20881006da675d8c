package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"tipster/eval"
	"tipster/lm/draft"
	"tipster/run"
	"tipster/task"
	"tipster/teach"
)

// describeTask says what was read and inferred, so that a wrong guess is seen before time is spent.
func (con console) describeTask(t *task.Task) {
	for _, note := range t.Notes {
		con.stderr.logf("%s", note)
	}
	con.stderr.logf("base prompt: %s", t.BasePrompt)
}

// So many demonstrations are printed, and so much of each side; the run folder has them whole.
const shownTurns, shownCharacters = 8, 200

// printTurns gives the rest of a prompt, and what it all costs.
func (con console) printTurns(result *teach.Result) {
	turns := result.Demonstrations
	for _, turn := range turns[:min(len(turns), shownTurns)] {
		output := draft.Excerpt(turn.Output, shownCharacters)
		if turn.Output == " "+output { // the space is part of what was learned
			output = strconv.Quote(turn.Output)
		}
		con.stdout.printf("  user:      %s\n  assistant: %s\n\n", draft.Excerpt(turn.Input, shownCharacters), output)
	}
	if more := len(turns) - shownTurns; more > 0 {
		con.stdout.printf("  and %d more\n\n", more)
	}
	if layout := result.Fixed().DescribeLayout(); layout != "" {
		con.stdout.printf("%s\n", layout)
	}
	switch {
	case result.PromptTokens == 0:
	case result.BaseKept:
		con.stdout.printf("It adds %s to each request.\n\n", counted(result.PromptTokens, "token"))
	default:
		con.stdout.printf("It adds %s to each request, where the base prompt adds %d. %s has it whole.\n\n", counted(result.PromptTokens, "token"), result.BaseTokens, run.RequestFile)
	}
}

func (con console) printResult(result *teach.Result, folder string) {
	heading, base, learned := "Learned prompt", "base prompt", "learned prompt"
	if result.BaseKept {
		heading = "The base prompt is kept"
	}
	if t := result.Training; t != nil {
		con.printTraining(t)
		base, learned = "starting student", "tuned student"
	} else {
		con.stdout.printf("%s:\n\n%s\n\n", heading, result.Prompt)
	}
	con.printTurns(result)

	rows := [][]string{
		{"On " + counted(result.N, "test example"), " " + cmp.Or(result.Metric, "score"), "95% interval"},
		estimateRow(base, "% .3f", result.Base.Estimate),
		estimateRow(learned, "% .3f", result.Learned.Estimate),
		estimateRow("gain, paired", "%+.3f", eval.Estimate{Score: result.Gain, CI: result.GainCI}),
	}
	if result.Majority != nil {
		rows = append(rows, []string{"majority class", fmt.Sprintf("% .3f", *result.Majority)})
	}
	if s := result.Sampled; s != nil {
		rows = append(rows, []string{"mean of " + counted(len(s.Each), "sampled prompt"), fmt.Sprintf("% .3f", s.Mean), fmt.Sprintf("SD %.3f", s.SD)})
	}
	if result.SingleBest != nil {
		rows = append(rows, estimateRow("single best (not deployable)", "% .3f", result.SingleBest.Estimate))
	}
	con.stdout.table(rows)

	if len(result.Notes) > 0 {
		con.stdout.printf("\n%s\n", strings.Join(result.Notes, "\n"))
	}
	con.stdout.printf("\n%s and %s in %.0f s. The run is in %s\n",
		counted(result.Steps, "step"), counted(result.Rollouts, "student call"), result.Seconds, folder)
}

func estimateRow(name, format string, e eval.Estimate) []string {
	return []string{name, fmt.Sprintf(format, e.Score), fmt.Sprintf("%.3f to %.3f", e.CI[0], e.CI[1])}
}
