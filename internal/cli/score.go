package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"tipster/eval"
	"tipster/task"
	"tipster/teach"
	"tipster/verifier"
)

// scoreSettings are all that have a bearing on saved outputs.
var scoreSettings = append([]string{"verifier", "labels", "metric", "match_case", "partial_credit", "last_answer", "judge", "device", "threads", "precision", "offline"}, trafficSettings...)

func scoreFlags() []cli.Flag {
	return slices.Concat([]cli.Flag{verifierFlag(), labelsFlag(), metricFlag(), judgeFlag()}, engineFlags())
}

func (con console) scoreCommand() *cli.Command {
	return &cli.Command{
		Name:      "score",
		Usage:     "score saved outputs, with no model",
		UsageText: "tipster score FILE.jsonl --verifier V [FLAGS]",
		Description: example(`Each line is {"output","target"}, with "input" for sari and "nums" for countdown.`+
			"\nA list as the target is several references, and a list as the output is several samples.",
			"tipster score outputs.jsonl --verifier rouge"),
		Flags:  append(scoreFlags(), jsonFlag()),
		Action: con.score,
	}
}

// scoreResult is what score --json prints.
type scoreResult struct {
	Score   float64      `json:"score"`
	Scores  []float64    `json:"scores"` // of each row of the file
	Details scoreDetails `json:"details"`
}

type scoreDetails struct {
	Metric   string             `json:"metric"`
	CI       eval.Interval      `json:"ci"`
	N        int                `json:"n"`
	Samples  int                `json:"samples"` // the fewest that an example has
	Metrics  map[string]float64 `json:"metrics,omitempty"`
	Majority *float64           `json:"majority,omitempty"`
	PassAt   map[int]float64    `json:"pass_at,omitempty"`
	Prompts  []promptResult     `json:"prompts,omitempty"` // where the file compares several
}

func (con console) score(c *cli.Context) error {
	if err := wantArguments(c, "a file of outputs"); err != nil {
		return err
	}
	s := teach.Defaults()
	err := eachSetting(c, scoreFlags(), func(key, value string) error {
		if !slices.Contains(scoreSettings, key) {
			return fmt.Errorf("score has no setting %q; it has %s", key, list(scoreSettings))
		}
		return setChecked(&s, key, value)
	})
	switch {
	case err != nil:
		return err
	case s.Verifier == "":
		return usageErrorf(c.Command, "score needs --verifier, one of %s", list(verifier.Names()))
	case len(s.Labels) > 0 && s.Verifier != "label":
		return fmt.Errorf("the %s verifier has no labels; leave out --labels", verifier.Kind(s.Verifier))
	}
	result, err := con.scoreFile(c.Context, c.Args().First(), s)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return con.stdout.jsonLine(result)
	}
	result.print(con.stdout)
	return nil
}

func (con console) scoreFile(ctx context.Context, path string, s teach.Settings) (*scoreResult, error) {
	// A wrong name is found before a large file is read. The label verifier is made again after it.
	options := verifier.Options{Labels: []string{"any"}, MatchCase: s.MatchCase, PartialCredit: s.PartialCredit, LastAnswer: s.LastAnswer}
	v, metric, err := newScorer(s, options)
	if err != nil {
		return nil, err
	}
	if closer, ok := v.(io.Closer); ok {
		defer closer.Close()
	}
	file, err := readSavedOutputs(path, verifier.Kind(s.Verifier))
	if err != nil {
		return nil, err
	}
	for _, note := range file.Notes {
		con.stderr.logf("%s", note)
	}
	examples, err := file.examples(ctx)
	if err != nil {
		return nil, err
	}
	if options.Labels, err = task.SettleTargets(s.Verifier, s.Labels, examples); err != nil {
		return nil, err
	}
	if file.kind == "label" {
		if v, metric, err = newScorer(s, options); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	models := con.newModels()
	defer models.close()
	if err := models.seatJudge(ctx, v, s); err != nil {
		return nil, err
	}
	defer con.stderr.clear()
	lines, err := file.judge(ctx, v, examples, func(done int) { con.stderr.count("scoring", done, len(examples)) })
	if err != nil {
		return nil, err
	}
	if note, err := file.checkLabelsMet(lines, options.Labels, len(s.Labels) == 0); err != nil {
		return nil, err
	} else if note != "" {
		con.stderr.logf("%s", note)
	}
	return file.sumUp(lines, v, metric)
}

func newScorer(s teach.Settings, options verifier.Options) (verifier.Verifier, verifier.Metric, error) {
	v, err := verifier.New(s.Verifier, options)
	if err != nil {
		return nil, verifier.Metric{}, err
	}
	metric, err := verifier.FindMetric(v, s.Metric)
	return v, metric, err
}

func (f *savedOutputs) sumUp(lines eval.Sheet, v verifier.Verifier, metric verifier.Metric) (result *scoreResult, err error) {
	indexes, sheets := f.byPrompt(lines)
	whole := sheets[0]
	for _, sheet := range sheets[1:] {
		whole = whole.Join(sheet)
	}
	summary := whole.Summarize(v, metric)
	result = &scoreResult{Score: summary.Score, Scores: lines.Scores(), Details: scoreDetails{
		Metric: metric.Name, CI: summary.CI, N: whole.Rows(), Metrics: summary.Metrics, PassAt: summary.PassAt,
		Samples: len(slices.MinFunc(whole.Outcomes, func(a, b []eval.Outcome) int { return len(a) - len(b) })),
	}}
	if metric.Each != nil {
		result.Scores = lines.Means(metric.Each)
	}
	unpaired := func(sheet eval.Sheet) bool { return !slices.EqualFunc(sheet.Examples, sheets[0].Examples, sameCase) }
	if len(sheets) > 1 && !slices.ContainsFunc(sheets[1:], unpaired) {
		for i, sheet := range sheets {
			prompt := promptResult{Prompt: "prompt_index " + cmp.Or(indexes[i], "missing")}
			prompt.measure(sheet, sheets[0], i == 0, v, metric)
			result.Details.Prompts = append(result.Details.Prompts, prompt)
		}
	}
	if f.kind == "label" {
		result.Details.Majority, err = majorityOf(v, metric, whole.Examples, whole.Examples)
	}
	return result, err
}

func (r *scoreResult) print(out *output) {
	d := r.Details
	c := comparison{Results: d.Prompts, Metric: d.Metric, Samples: d.Samples, Majority: d.Majority}
	if len(c.Results) == 0 {
		summary := eval.Summary{Estimate: eval.Estimate{Score: r.Score, CI: d.CI}, PassAt: d.PassAt, Metrics: d.Metrics}
		c.Results = []promptResult{{Prompt: "score", Summary: summary, N: d.N}}
	}
	c.printFigures(out, func(i int) string { return c.Results[i].Prompt })
}
