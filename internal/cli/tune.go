package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"tipster/engine"
	"tipster/run"
	"tipster/teach"
)

// tuneFlags are the settings of tuning that are common enough to have a flag.
func tuneFlags() []cli.Flag {
	flags := taskFlags()
	flags[slices.IndexFunc(flags, func(f cli.Flag) bool { return f.Names()[0] == "student" })] =
		&cli.StringFlag{Name: "student", DefaultText: defaultModel, Usage: "the model `M` to start from; it may be another tune run"}
	return append(flags,
		&cli.StringFlag{Name: "preset", Usage: "start from the settings of `PRESET`: paper tests as the paper does"},
		&cli.StringFlag{Name: "prompt", Usage: "distill the prompt `TEXT`"},
		&cli.StringFlag{Name: "prompt-file", Usage: "the same from a `FILE`: text, a request.json, or the folder of a teach run"},
		budgetFlag(),
		&cli.IntFlag{Name: "steps", DefaultText: "until the budget or the epochs are spent", Usage: "make `N` updates"},
	)
}

func (con console) tuneCommand() *cli.Command {
	return &cli.Command{
		Name:      "tune",
		Usage:     "train the student itself, and measure its gain on held-out examples",
		UsageText: "tipster tune " + strings.Join(teach.TuneMethods(), "|") + " --data FILE | --task NAME [FLAGS]",
		Description: example("sft trains on targets or worked solutions, ipo on pairs of the student's replies, rloo on the verifier's\n"+
			"score, and distill on the student's right replies under a prompt. The run's folder is then a model.\n"+
			"The same command resumes an interrupted run, and prints the result of a finished one.",
			"tipster tune sft --data reviews.csv --budget 5m --out runs/tuned"),
		Flags:  slices.Concat(tuneFlags(), runFlags()),
		Action: con.tune,
	}
}

func (con console) tune(c *cli.Context) error {
	if err := wantArguments(c, "a method, one of "+list(teach.TuneMethods())); err != nil {
		return err
	}
	name := c.Args().First()
	if !teach.Tunes(name) {
		return usageErrorf(c.Command, "there is no way to tune named %q; use one of %s", name, list(teach.TuneMethods()))
	}
	settings, err := teach.Resolve(func(s *teach.Settings) error {
		defer func() { s.Method = name }()
		return applyFlags(c, tuneFlags(), s)
	})
	if err != nil {
		return err
	}
	nameModels(&settings)
	if dir := settings.PromptFile; dir != "" && run.Has(dir, run.ManifestFile) {
		if settings.PromptFile = filepath.Join(dir, run.RequestFile); run.Has(dir, run.PolicyFile) {
			return fmt.Errorf("the run in %s chose a prompt that varies with the input, and distill takes a fixed one", dir)
		}
	}
	return con.carryOut(c, settings)
}

// equipTrainee lets a run train its student, and merge the adapter into it.
func (m *models) equipTrainee(config *teach.Config) error {
	student, local := config.Student.(*engine.Model)
	if !local {
		return fmt.Errorf("the student %s is an endpoint, which cannot be tuned; give a local --student", config.Settings.Student)
	}
	if err := student.CanTrain(); err != nil {
		return fmt.Errorf("the student %s cannot be tuned: %w", config.Settings.Student, err)
	}
	config.OpenTuned = func(ctx context.Context, path string) (teach.Tuned, error) { return student.OpenTuned(ctx, path) }
	return nil
}

func (con console) printTraining(t *teach.Effort) {
	con.stdout.printf("Trained on %s in %.0f s, %.0f a second. The adapter is that of step %d", counted(t.Tokens, "token"), t.Seconds, t.TokensPerSecond, t.Checkpoint)
	if t.Loss != nil && t.LossBefore != nil {
		con.stdout.printf(", with a validation loss of %.4f, from %.4f", *t.Loss, *t.LossBefore)
	}
	con.stdout.printf(".\n\n")
}
