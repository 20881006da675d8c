package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/urfave/cli/v2"

	"tipster/engine"
	"tipster/eval"
	"tipster/run"
	"tipster/task"
	"tipster/teach"
	"tipster/verifier"
)

// wrongLabelTokens is the room for a reply that should have been a label, so that a user sees what it was.
const wrongLabelTokens = 128

// applySettings are those that can change what apply does.
var applySettings = []string{
	"student", "seed", "input", "target", "group", "max_tokens", "temperature", "top_k", "top_p", "rank_labels",
	"device", "threads", "offline", "precision",
}

func applyOverrides() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "input", DefaultText: "as in the run", Usage: "the input's `COLUMN`, or a template such as '{subject}: {body}'"},
		&cli.StringFlag{Name: "student", DefaultText: "the run's", Usage: "the model `M` that answers"},
		&cli.Uint64Flag{Name: "seed", DefaultText: "the run's", Usage: "seed a student that samples with `N`"},
	}
}

func (con console) applyCommand() *cli.Command {
	return &cli.Command{
		Name:      "apply",
		Usage:     "answer new inputs with what a run learned",
		UsageText: "tipster apply RUN --data FILE [FLAGS]",
		Description: example(`RUN is the folder of a finished run. Each row gives one line of JSON, {"input","output"}, in the file's order.`,
			"tipster apply runs/reviews --data new.csv > answers.jsonl"),
		Flags: slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "data", Usage: "the inputs, in a `FILE` of any form that teach reads; it needs no target"},
		}, applyOverrides(), engineFlags()),
		Action: con.apply,
	}
}

func (con console) apply(c *cli.Context) error {
	if err := wantArguments(c, "a run's folder"); err != nil {
		return err
	}
	if !c.IsSet("data") {
		return usageErrorf(c.Command, "apply needs --data FILE")
	}
	learned, err := teach.LoadPolicy(c.Args().First())
	if err != nil {
		return err
	}
	settings, ownStudent, err := settingsToApply(c, learned)
	if err != nil {
		return err
	}
	t, err := unjudgedTask(settings.Spec)
	if err != nil {
		return err
	}
	examples, notes, err := task.LoadInputs(settings.Spec, c.String("data"))
	if err != nil {
		return err
	}
	for _, note := range notes {
		con.stderr.logf("%s", note)
	}

	models := con.newModels()
	defer models.close()
	var student *engine.Model
	if ownStudent {
		student, err = models.open(c.Context, teach.StudentRole, settings.Student, settings)
	} else if student, err = models.reopen(c.Context, learned.Dir, teach.StudentRole, settings.Student, settings); err != nil {
		err = fmt.Errorf("%w. Name the model that should answer with --student", err)
	}
	if err != nil {
		return err
	}
	if teacher, _, needed := learned.Teacher(); needed {
		if _, err := models.reopen(c.Context, learned.Dir, teach.TeacherRole, teacher, settings); err != nil {
			return err
		}
		if learned, err = models.loadPolicy(c.Context, learned.Dir, settings); err != nil {
			return err
		}
	}
	return con.answerAll(c.Context, &eval.Evaluator{Task: t, Student: student, Seed: settings.Seed}, learned.Policy, examples)
}

// settingsToApply puts the flags over the run's settings. ownStudent says that they name the student.
func settingsToApply(c *cli.Context, learned *teach.Learned) (s teach.Settings, ownStudent bool, err error) {
	s, sampling := learned.Settings, learned.Sampling
	s.Device, s.Threads, s.Offline = "", 0, false // the run may have been made on another computer
	if s.Verifier == "label" && s.MaxTokens == 0 {
		sampling.MaxTokens = max(sampling.MaxTokens, wrongLabelTokens)
	}
	s.MaxTokens, s.Temperature, s.TopK, s.TopP = sampling.MaxTokens, &sampling.Temperature, &sampling.TopK, &sampling.TopP
	err = eachSetting(c, slices.Concat(applyOverrides(), engineFlags()), func(key, value string) error {
		if !slices.Contains(applySettings, key) {
			return fmt.Errorf("apply has no setting %q; use one of %s", key, list(applySettings))
		}
		ownStudent = ownStudent || key == "student"
		alone := teach.Defaults() // so that only the flag is held to today's ranges
		return cmp.Or(alone.Set(key, value), alone.Validate(), s.Set(key, value))
	})
	return s, ownStudent, err
}

// unjudgedTask lays requests out as the run did. It has no use for a rubric or a user's program.
func unjudgedTask(spec task.Spec) (*task.Task, error) {
	if kind := verifier.Kind(spec.Verifier); kind == "judge" || kind == "exec" {
		spec.Verifier = "exact" // like those, it never ends a reply early
	}
	spec.Metric = ""
	return task.Describe(spec)
}

// reopen loads the model that had a role in the run in dir, and refuses other weights at its path.
func (m *models) reopen(ctx context.Context, dir, role, name string, s teach.Settings) (*engine.Model, error) {
	var manifest struct{ Hashes map[string]string }
	text, err := os.ReadFile(filepath.Join(dir, run.ManifestFile))
	if err := cmp.Or(err, toml.Unmarshal(text, &manifest)); err != nil {
		return nil, err
	}
	_, notLocal := os.Stat(name)
	model, err := m.open(ctx, role, name, s)
	switch was := manifest.Hashes[role]; {
	case err != nil && notLocal != nil:
		return nil, fmt.Errorf("the run's %s, %s, is gone or cannot be loaded: %w", role, name, err)
	case err != nil:
		return nil, fmt.Errorf("the run's %s cannot be loaded: %w", role, err)
	case was == "" || was == model.Info().SHA256:
	case notLocal == nil:
		return nil, fmt.Errorf("the run's %s, %s, has changed since the run", role, name)
	default:
		m.con.stderr.logf("the weights of %s are not, byte for byte, those that the run had, so its scores may not hold", name)
	}
	return model, nil
}
