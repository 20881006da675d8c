package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"tipster/engine"
	"tipster/task"
	"tipster/teach"
)

// settingFlags are the settings common enough to have a flag. Their defaults are teach's.
func settingFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "task", Usage: "a built-in task's `NAME`, such as demo"},
		&cli.StringFlag{Name: "data", Usage: "examples, in a CSV, TSV or JSON Lines `FILE`"},
		&cli.StringFlag{Name: "val", DefaultText: "a part of --data", Usage: "a `FILE` of examples to choose the prompt on"},
		&cli.StringFlag{Name: "test", DefaultText: "a part of --data", Usage: "a `FILE` of examples to score the prompt on"},
		&cli.StringFlag{Name: "input", Usage: "the input's `COLUMN`, or a template such as '{subject}: {body}'"},
		&cli.StringFlag{Name: "target", Usage: "the right answer's `COLUMN`"},
		&cli.StringFlag{Name: "verifier", Usage: "judge replies with `V`: label or countdown"},
		&cli.StringFlag{Name: "labels", Usage: "the labels, as `a,b,c`; they also name the targets 0, 1, ..."},
		&cli.StringFlag{Name: "base-prompt", Usage: "the prompt to beat, as `TEXT`"},
		&cli.StringFlag{Name: "placement", DefaultText: "system", Usage: "put the prompt in `PLACE`: system, user, or raw for no chat template"},
		&cli.StringFlag{Name: "method", DefaultText: teach.Defaults().Method, Usage: "learn by `METHOD`"},
		&cli.StringFlag{Name: "student", DefaultText: defaultModel, Usage: "the frozen model `M` that the prompt is for"},
		&cli.StringFlag{Name: "teacher", DefaultText: defaultModel, Usage: "the model `M` that learns to write prompts"},
		&cli.StringFlag{Name: "budget", DefaultText: teach.DefaultBudget + ", unless --steps is given", Usage: "the `LIMIT` of the run: a time, as 10m, or student calls, as 2000calls"},
		&cli.IntFlag{Name: "steps", DefaultText: "until the budget is spent", Usage: "make `N` updates"},
		&cli.Uint64Flag{Name: "seed", Usage: "seed the run with `N`"},
	}
}

func (con console) teachCommand() *cli.Command {
	return &cli.Command{
		Name:      "teach",
		Usage:     "learn a prompt, and measure its gain on held-out examples",
		UsageText: "tipster teach --data FILE | --task NAME [FLAGS]",
		Description: example("A model is "+modelForms+".\nOn a finished run, the same command prints the stored result.",
			"tipster teach --data reviews.csv --labels negative,positive --budget 5m"),
		Flags: slices.Concat(settingFlags(), []cli.Flag{
			&cli.StringFlag{Name: "mutator", Usage: "the model `M` of a method that rewrites prompts; freeform ignores it"},
			&cli.StringFlag{Name: "out", DefaultText: "a folder under " + runsFolder + "/", Usage: "write the run to `FOLDER`"},
			&cli.StringFlag{Name: "config", Usage: "read settings from a TOML `FILE`; flags override it"},
			jsonFlag(),
		}, engineFlags()),
		Action: con.teach,
	}
}

func (con console) teach(c *cli.Context) error {
	if err := wantArguments(c); err != nil {
		return err
	}
	settings, err := readSettings(c)
	if err != nil {
		return err
	}
	config := teach.Config{Settings: settings, Out: c.String("out")}
	if config.Task, err = task.Load(settings.Spec); err != nil {
		return err
	}
	con.describeTask(config.Task)

	result, err := con.findRun(c.Context, &config)
	if err != nil {
		return err
	}
	if result != nil {
		con.stderr.logf("%s is finished, and this is its stored result", config.Out)
	} else if result, err = con.learn(c.Context, config); err != nil {
		return err
	}
	if c.Bool("json") {
		for _, note := range result.Notes {
			con.stderr.logf("%s", note)
		}
		return con.stdout.jsonLine(result)
	}
	con.printResult(result, config.Out)
	return nil
}

// readSettings applies the defaults, --config, the flags and --set, in that order.
func readSettings(c *cli.Context) (teach.Settings, error) {
	settings := teach.Defaults()
	if c.IsSet("config") {
		if err := settings.LoadFile(c.String("config")); err != nil {
			return settings, err
		}
	}
	if err := eachSetting(c, slices.Concat(settingFlags(), engineFlags()), settings.Set); err != nil {
		return settings, err
	}
	settings.Student, settings.Teacher = cmp.Or(settings.Student, defaultModel), cmp.Or(settings.Teacher, defaultModel)
	if settings.Steps == nil {
		settings.Budget = cmp.Or(settings.Budget, teach.DefaultBudget)
	}
	return settings, settings.Validate()
}

// learn loads the models and carries out the run.
func (con console) learn(ctx context.Context, config teach.Config) (*teach.Result, error) {
	settings := config.Settings
	options := engine.Options{
		Device: settings.Device, Threads: settings.Threads, Precision: settings.Precision, Offline: settings.Offline,
		Progress: con.stderr.transfer,
	}
	student, err := con.open(ctx, "student", settings.Student, options)
	if err != nil {
		return nil, err
	}
	defer student.Close()
	teacher, err := con.open(ctx, "teacher", settings.Teacher, options)
	if err != nil {
		return nil, err
	}
	defer teacher.Close()

	config.Student, config.StudentHash = student, student.Info().SHA256
	config.Teacher, config.TeacherHash = teacher, teacher.Info().SHA256
	config.Progress = func(p teach.Progress) { con.stderr.progress("teaching", p.Done, activity(p)) }
	con.stderr.logf("writing the run to %s", config.Out)
	defer con.stderr.clear()
	return teach.Run(ctx, config)
}

// activity says what a run is doing, in few enough words to fit beside the bar.
func activity(p teach.Progress) string {
	switch {
	case p.Phase == teach.Training && p.Step > 0:
		return fmt.Sprintf("step %d, score %.2f", p.Step, p.Score)
	case p.Phase == teach.Training:
		return "first step"
	case p.Phase == teach.Preparing:
		return "preparing"
	case p.Phase == teach.Selecting:
		return "choosing a prompt"
	case p.Phase == teach.Testing:
		return "testing"
	}
	return ""
}
