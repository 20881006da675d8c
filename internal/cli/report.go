package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"tipster/report"
)

// comparisonFile takes the report on several folders, which belongs in none of them.
const comparisonFile = "comparison.html"

// reportJSON is what `report --json` prints.
type reportJSON struct {
	Report     string   `json:"report"`
	Runs       []string `json:"runs"`
	Unfinished []string `json:"unfinished,omitempty"`
	Figures    []string `json:"figures,omitempty"`
}

func (con console) reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "show one run, or compare several, in one HTML file",
		UsageText: "tipster report RUN... [FLAGS]",
		Description: example("A study's folder stands for its runs. A run need not be finished.\nOnly an earlier report is ever replaced.",
			"tipster report runs/first runs/second --out compared.html --figures figures"),
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "out", DefaultText: "RUN/" + report.File + ", or " + comparisonFile + " for several", Usage: "write the report to `FILE`"},
			&cli.StringFlag{Name: "figures", Usage: "also write each figure into `FOLDER`, as SVG and CSV"},
			jsonFlag(),
		},
		Action: con.report,
	}
}

func (con console) report(c *cli.Context) error {
	folders := c.Args().Slice()
	if len(folders) == 0 {
		return wantArguments(c, "RUN, the folder of a run or a study")
	}
	page, err := report.Build(c.Context, folders...)
	if err != nil {
		return err
	}
	usual := comparisonFile
	if len(folders) == 1 {
		usual = filepath.Join(folders[0], report.File)
	}
	written := reportJSON{Report: cmp.Or(c.String("out"), usual), Runs: page.Runs, Unfinished: page.Unfinished}
	if err := page.Save(written.Report); err != nil {
		return err
	}
	for _, dir := range page.Unfinished {
		con.stderr.logf("%s is unfinished; the report shows what there is so far", dir)
	}
	if dir := c.String("figures"); dir != "" {
		if written.Figures, err = page.SaveFigures(dir); err != nil {
			return err
		}
		con.stderr.logf("wrote %s to %s, as SVG and CSV", counted(len(page.Figures()), "figure"), dir)
	}
	if c.Bool("json") {
		return con.stdout.jsonLine(written)
	}
	con.stdout.printf("%s\n", written.Report)
	return nil
}

// writeReport writes the report of the run or study in dir, and gives its path. If that fails it only
// says so, and gives "": the result is safe in the folder, and must still be printed.
func (con console) writeReport(ctx context.Context, dir string) string {
	path, err := report.Write(ctx, dir)
	if err != nil {
		con.stderr.logf("no report was written: %v; `tipster report %s` tries again", err, dir)
		return ""
	}
	return path
}
