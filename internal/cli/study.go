package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"tipster/engine/store"
	"tipster/lm"
	"tipster/study"
	"tipster/teach"
)

// cellFlags are the settings that a study's command line can give to every cell.
func cellFlags() []cli.Flag {
	return slices.DeleteFunc(slices.Concat(taskFlags(), methodFlags()), func(f cli.Flag) bool {
		return !slices.Contains([]string{"student", "teacher", "mutator", "judge", "budget", "steps"}, f.Names()[0])
	})
}

func (con console) studyCommand() *cli.Command {
	return &cli.Command{
		Name:      "study",
		Usage:     "run rows of settings on several tasks and seeds, and print one table",
		UsageText: "tipster study STUDY.toml --out FOLDER [FLAGS]",
		Description: example("Settings given here override those of every cell.\nThe same command again resumes the cells that are not finished.",
			"tipster study studies/small.toml --data-dir data --out runs/small"),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "write the runs and the results to `FOLDER`"},
			&cli.StringFlag{Name: "data-dir", DefaultText: "the study file's", Usage: "the `FOLDER` in which relative data paths start"},
			&cli.StringSliceFlag{Name: "row", KeepSpace: true, Usage: "run only the row `NAME`; may be repeated"},
			&cli.StringSliceFlag{Name: "task", KeepSpace: true, Usage: "run only the task `NAME`; may be repeated"},
			&cli.StringSliceFlag{Name: "use", KeepSpace: true, Usage: "give `ROW=M`, a model or a tune run, in place of running that row; may be repeated"},
			&cli.IntFlag{Name: "final-samples", DefaultText: "the file's", Usage: "end by sampling `N` replies to every test row, for each cell"},
			&cli.IntFlag{Name: "fresh-samples", DefaultText: "the file's", Usage: "and `N` to every fresh problem"},
			switchFlag("dry-run", "check everything and list the cells, and write nothing"),
			jsonFlag(),
		}, cellFlags(), engineFlags()),
		Action: con.study,
	}
}

func (con console) study(c *cli.Context) error {
	plan, err := planStudy(c)
	if err != nil {
		return err
	}
	defer func() { _ = plan.Close() }() // every verdict is in by then
	if err := plan.Check(c.Context, con.identifier()); err != nil {
		return err
	}
	if err := findModelFiles(c.Context, plan); err != nil {
		return err
	}
	con.describeStudy(plan)
	for _, cell := range plan.Cells {
		if cell.Result == nil {
			noteProvisional(con.stderr.logf, runOfPrompt(cell.Config.PromptFile))
		}
	}
	if c.Bool("dry-run") {
		return con.printCells(plan, c.Bool("json"))
	}
	models := con.newModels()
	defer models.close()
	if err = plan.Run(c.Context, con.cellRunner(c.Context, plan, models)); err == nil && slices.ContainsFunc(plan.Cells, func(c *study.Cell) bool { return c.Result != nil }) {
		for _, cell := range plan.Cells {
			if cell.Result != nil {
				con.reportOnce(c.Context, cell.Config.Out)
			}
		}
		con.writeReport(c.Context, c.String("out"))
	}
	if err := errors.Join(err, con.printStudy(plan, c.Bool("json"))); err != nil {
		return err
	}
	con.stderr.logf("the results are in %s and %s", filepath.Join(c.String("out"), study.MarkdownFile), study.CSVFile)
	if failed := countCells(plan, study.Failed); failed > 0 {
		return fmt.Errorf("%d of %s failed; the same command tries those again", failed, counted(len(plan.Cells), "cell"))
	}
	return nil
}

func planStudy(c *cli.Context) (*study.Plan, error) {
	if err := wantArguments(c, "a study file"); err != nil {
		return nil, err
	}
	if !c.IsSet("out") {
		return nil, usageErrorf(c.Command, "study needs --out FOLDER")
	}
	override := func(s *teach.Settings) error { return eachSetting(c, slices.Concat(cellFlags(), engineFlags()), s.Set) }
	if err := override(new(teach.Defaults())); err != nil { // here, or it would be blamed on the first row
		return nil, err
	}
	file, err := study.Read(c.Args().First())
	if err != nil {
		return nil, err
	}
	options := study.Options{
		Out: c.String("out"), DataDir: c.String("data-dir"), Rows: c.StringSlice("row"), Tasks: c.StringSlice("task"), Use: c.StringSlice("use"),
		Override: override, Complete: nameModels,
	}
	for flag, into := range map[string]**int{"final-samples": &options.FinalSamples, "fresh-samples": &options.FreshSamples} {
		if samples := c.Int(flag); samples < 0 || samples > study.MostSamples {
			return nil, fmt.Errorf("--%s is %d; it must be from 0 to %d", flag, samples, study.MostSamples)
		} else if c.IsSet(flag) {
			*into = &samples
		}
	}
	return file.Plan(options)
}

// findModelFiles names a model that a cell has still to load, and that can only be a file which is not there.
func findModelFiles(ctx context.Context, plan *study.Plan) error {
	for _, c := range plan.Cells {
		for _, role := range c.Config.Roles() {
			name := *role.Model
			isPath := filepath.IsAbs(name) || strings.HasPrefix(name, ".") || strings.EqualFold(filepath.Ext(name), ".gguf")
			if c.Result != nil || !isPath || lm.IsEndpoint(name) || c.Config.Hashes[role.Name] != "" || role.Name == teach.StudentRole && c.TakesStudent() {
				continue
			}
			if _, err := store.Resolve(ctx, name, store.Options{Offline: true}); err != nil {
				return fmt.Errorf("the %s of the row %q: %w", role.Name, c.Row.Name, err)
			}
		}
	}
	return nil
}

func (con console) cellRunner(ctx context.Context, plan *study.Plan, models *models) study.Runner {
	var stage string
	return study.Runner{
		Before: func(c *study.Cell) {
			stage = fmt.Sprintf("cell %d of %d", slices.Index(plan.Cells, c)+1, len(plan.Cells))
			con.stderr.logf("%s: %v", stage, c)
		},
		Equip: func(ctx context.Context, config *teach.Config) error {
			config.Progress = con.showRun(stage)
			return models.equip(ctx, config)
		},
		GiveTeacher: models.giveTeacher,
		Keep:        models.keepOnly,
		Testing:     func(split string, done, all int) { con.stderr.count(stage+", final "+split+" replies", done, all) },
		After: func(c *study.Cell) {
			con.stderr.clear()
			if c.Err != nil {
				con.stderr.logf("%s failed: %v", stage, c.Err)
			}
			if r := c.Result; r != nil {
				con.writeReport(ctx, c.Config.Out)
				con.stderr.logf("%s: %.3f against %.3f before, on %s, in %.0f s", stage, r.Learned.Score, r.Base.Score, counted(r.N, "row"), r.Seconds)
				for _, note := range r.Notes {
					con.stderr.logf("  %s", note)
				}
			}
		},
	}
}

// keepOnly frees the models that are not named.
func (m *models) keepOnly(names []string) {
	for key, model := range m.opened {
		if !slices.Contains(names, key.name) {
			model.Close()
			delete(m.opened, key)
		}
	}
}
