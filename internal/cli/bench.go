package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"tipster/bench"
	"tipster/engine"
)

func (con console) benchCommand() *cli.Command {
	description := "Times each workload after a short warm-up, without loading."
	for _, workload := range bench.Workloads() {
		description += fmt.Sprintf("\n   %-9s %s", workload.Name, workload.Summary)
		if !workload.Default {
			description += " (only when named)"
		}
	}
	return &cli.Command{
		Name:        "bench",
		Usage:       "time the engine on this computer",
		UsageText:   "tipster bench [WORKLOAD]... [FLAGS]",
		Description: example(description, "tipster bench labels rollouts --repeats 3"),
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "model", Value: defaultModel, Usage: "the model `M`: " + modelForms},
			&cli.Uint64Flag{Name: "seed", Usage: "seed the text with `N`"},
			&cli.IntFlag{Name: "repeats", Value: 1, Usage: "report the median of `N` passes"},
			jsonFlag(),
		}, engineFlags()...),
		Action: con.bench,
	}
}

type timings struct {
	Model     string         `json:"model"`
	Device    string         `json:"device"`
	Precision string         `json:"precision"`
	Kernels   string         `json:"kernels"`
	Threads   int            `json:"threads"`
	Results   []bench.Result `json:"results"`
}

func (con console) bench(c *cli.Context) error {
	workloads, err := bench.Select(c.Args().Slice())
	if err != nil {
		return err
	}
	repeats, err := atLeastOne(c, "repeats")
	if err != nil {
		return err
	}
	options, err := con.engineOptions(c)
	if err != nil {
		return err
	}
	model, err := con.open(c.Context, "model", c.String("model"), options)
	if err != nil {
		return err
	}
	defer model.Close()

	info := model.Info()
	report := timings{Model: c.String("model"), Device: info.Device, Precision: info.Precision, Kernels: info.Kernels, Threads: info.Threads}
	for _, workload := range workloads {
		con.stderr.logf("%s: %s", workload.Name, workload.Summary)
		ctx := engine.WithProgress(c.Context, func(done, total int) {
			con.stderr.count(workload.Name, done, total)
			if done == total {
				con.stderr.clear() // the next pass has a pace of its own
			}
		})
		result, err := workload.Run(ctx, model, c.Uint64("seed"), repeats)
		con.stderr.clear()
		if err != nil {
			return err
		}
		report.Results = append(report.Results, result)
	}
	if c.Bool("json") {
		return con.stdout.jsonLine(report)
	}
	con.stdout.table(report.rows())
	con.stdout.printf("\n%s on %s, %s, %s\nkernels: %s\n", report.Model, report.Device, report.Precision, counted(report.Threads, "thread"), report.Kernels)
	return nil
}

func (t timings) rows() [][]string {
	rows := [][]string{{"workload", "seconds", "requests", "prompt tokens", "computed", "generated", "trained", "tokens/s", "peak memory"}}
	for _, r := range t.Results {
		rows = append(rows, []string{
			r.Workload, fmt.Sprintf("%.2f", r.Seconds), fmt.Sprint(r.Requests),
			tokenCell(r.PromptTokens), tokenCell(r.ComputedTokens), tokenCell(r.GeneratedTokens), tokenCell(r.TrainedTokens),
			fmt.Sprintf("%.0f", r.TokensPerSecond), byteSize(r.PeakMemory),
		})
	}
	return rows
}

// tokenCell shows a dash for a count that does not apply to the workload.
func tokenCell(tokens int64) string {
	if tokens == 0 {
		return "-"
	}
	return fmt.Sprint(tokens)
}
