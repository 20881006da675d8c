package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"tipster/run"
	"tipster/task"
	"tipster/teach"
)

// methodFlags are the settings of learning that are common enough to have a flag.
func methodFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "method", DefaultText: teach.Defaults().Method, Usage: "learn by `METHOD`: " + list(teach.Methods())},
		&cli.StringFlag{Name: "preset", Usage: "start from the settings of `PRESET`: paper gives the method's published ones"},
		&cli.StringFlag{Name: "teacher", DefaultText: defaultModel, Usage: "the model `M` that learns to write prompts"},
		&cli.StringFlag{Name: "mutator", DefaultText: largerModel + ", or for auto the teacher", Usage: "the model `M` that rewrites prompts in a search"},
		&cli.IntFlag{Name: "shots", DefaultText: "by method", Usage: "give a prompt up to `N` demonstration turns"},
		&cli.IntFlag{Name: "max-prompt-tokens", DefaultText: "no cap", Usage: "let a prompt add at most `N` tokens to each request"},
		&cli.StringFlag{Name: "prompt", Usage: "the `TEXT` of the method fixed, or the instruction of random-shot and knn-shot; other methods start from --base-prompt"},
		&cli.StringFlag{Name: "prompt-file", Usage: "the same from a `FILE`: text, or a run's request.json"},
		budgetFlag(),
		&cli.IntFlag{Name: "steps", DefaultText: "until the budget is spent", Usage: "make `N` updates or rounds of search"},
	}
}

func budgetFlag() cli.Flag {
	return &cli.StringFlag{Name: "budget", DefaultText: teach.DefaultBudget + ", unless --steps is given", Usage: "the `LIMIT` of the run: a time, as 10m, or student calls, as 2000calls"}
}

// runFlags are the flags of a command that carries out one run, besides its settings.
func runFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "out", DefaultText: "a folder under " + runsFolder + "/", Usage: "write the run to `FOLDER`"},
		switchFlag("dry-run", "show the splits, one request and the estimated time, and write nothing"),
		configFlag(), jsonFlag(),
	}, engineFlags()...)
}

func (con console) teachCommand() *cli.Command {
	return &cli.Command{
		Name:      "teach",
		Usage:     "learn a prompt, and measure its gain on held-out examples",
		UsageText: "tipster teach --data FILE | --task NAME [FLAGS]",
		Description: example("A model is "+modelForms+".\nThe same command resumes an interrupted run, and prints the result of a finished one.\nA larger --budget or more --steps carries either on.",
			"tipster teach --data reviews.csv --labels negative,positive --budget 5m"),
		Flags:  slices.Concat(taskFlags(), methodFlags(), runFlags()),
		Action: con.teach,
	}
}

func (con console) teach(c *cli.Context) error {
	if err := wantArguments(c); err != nil {
		return err
	}
	settings, err := readSettings(c, slices.Concat(taskFlags(), methodFlags()))
	if teach.Tunes(settings.Method) {
		return fmt.Errorf("the method %s trains the student, and learns no prompt; run it as `tipster tune %[1]s`", settings.Method)
	}
	if err != nil {
		return err
	}
	return con.carryOut(c, settings)
}

// carryOut does the run of the settings, or resumes it, and prints its result.
func (con console) carryOut(c *cli.Context, settings teach.Settings) (err error) {
	config := teach.Config{Settings: settings, Out: c.String("out")}
	if config.Task, err = task.Load(settings.Spec); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, config.Task.Close()) }()
	con.describeTask(config.Task)
	noteProvisional(con.stderr.logf, runOfPrompt(settings.PromptFile))
	models := con.newModels()
	defer models.close()

	result, err := con.findRun(c.Context, &config)
	if err == nil && c.Bool("dry-run") {
		return con.dryRun(c.Context, config, models, c.Bool("json"))
	}
	if err != nil {
		return err
	}
	if result != nil {
		con.stderr.logf("%s is finished, and this is its stored result", config.Out)
	} else if result, err = con.learn(c.Context, config, models); err != nil {
		return err
	}
	con.reportOnce(c.Context, config.Out)
	if c.Bool("json") {
		for _, note := range result.Notes {
			con.stderr.logf("%s", note)
		}
		return con.stdout.jsonLine(result)
	}
	con.printResult(result, config.Out)
	return nil
}

// learn loads the models and carries out the run.
func (con console) learn(ctx context.Context, config teach.Config, models *models) (*teach.Result, error) {
	if err := models.equip(ctx, &config); err != nil {
		return nil, err
	}
	stage, best := "teaching", "prompt"
	if teach.Tunes(config.Method) {
		stage, best = "tuning", "adapter"
	}
	config.Progress = con.showRun(stage)
	con.stderr.logf("writing the run to %s", config.Out)
	kept := len(run.Earlier(config.Out))
	result, err := teach.Run(ctx, config)
	con.stderr.clear()
	if earlier := run.Earlier(config.Out); len(earlier) > kept {
		con.stderr.logf("the run as it had finished before is kept in %s", earlier[kept])
	}
	if _, unusable := teach.LoadPolicy(config.Out); ctx.Err() != nil && result == nil && unusable == nil && run.Unfinished(config.Out) {
		con.stderr.logf("%s holds the best %s so far, and the same command resumes the run", config.Out, best)
	}
	return result, err
}

// reportOnce gives a finished run its report, even if it was killed just before that.
func (con console) reportOnce(ctx context.Context, dir string) {
	if !run.Has(dir, run.ReportFile) {
		con.writeReport(ctx, dir)
	}
}

// showRun shows a run's progress as a stage of the given name, after any replay.
func (con console) showRun(stage string) func(teach.Progress) {
	var resuming bool
	return func(p teach.Progress) {
		if p.Resuming {
			con.stderr.progress("resuming", p.Replayed, counted(p.Step, "step"))
		} else {
			if resuming {
				con.stderr.logf("resumed after %s and %s", counted(p.Step, "step"), p.Elapsed.Round(time.Second))
			}
			con.stderr.progress(stage, p.Done, activity(p))
		}
		resuming = p.Resuming
	}
}

// activity says what a run is doing, in few enough words to fit beside the bar.
func activity(p teach.Progress) string {
	switch {
	case p.Phase == teach.Training && p.Loss > 0:
		return fmt.Sprintf("step %d, loss %.3f", p.Step, p.Loss)
	case p.Phase == teach.Training && p.Step > 0:
		return fmt.Sprintf("step %d, score %.2f", p.Step, p.Score)
	case p.Phase == teach.Training:
		return "first step"
	case p.Phase == teach.Preparing:
		return "preparing"
	case p.Phase == teach.Selecting:
		return "validating"
	case p.Phase == teach.Testing:
		return "testing"
	}
	return ""
}
