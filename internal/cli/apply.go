package cli

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"tipster/eval"
	"tipster/lm"
	"tipster/task"
	"tipster/teach"
)

// wrongLabelTokens is the room for a reply that should have been a label, so that a user sees what it was.
const wrongLabelTokens = 128

// applySettings are those that can change what apply does.
var applySettings = append([]string{
	"student", "seed", "input", "target", "group", "max_tokens", "temperature", "top_k", "top_p", "rank_labels",
	"device", "threads", "offline", "precision",
}, trafficSettings...)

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
		Description: example(`RUN is the folder of a run. Each row gives one line of JSON, {"input","output"}, in the file's order.`,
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
	noteProvisional(con.stderr.logf, learned.Dir)
	settings, ownStudent, err := settingsToApply(c, learned)
	if err == nil && !ownStudent {
		_, err = borrowModel(teach.StudentRole, "", settings.Student, learned.Dir)
	}
	if err != nil {
		return err
	}
	t, err := task.DescribeUnjudged(settings.Spec)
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
	var student model
	if ownStudent {
		student, err = models.open(c.Context, teach.StudentRole, settings.Student, settings)
	} else if student, err = models.reopen(c.Context, learned, teach.StudentRole, settings.Student, settings); err != nil {
		err = fmt.Errorf("%w. Name the model that should answer with --student", err)
	}
	if err != nil {
		return err
	}
	if was := learned.Hashes[teach.StudentRole]; ownStudent && lm.IsEndpoint(learned.Settings.Student) && was != "" && was != student.Hash() {
		con.stderr.logf("this is not the model that the run's server had, so the run's scores may not hold")
	}
	if err := models.giveTeacher(c.Context, learned, settings); err != nil {
		return err
	}
	return con.answerAll(c.Context, &eval.Evaluator{Task: t, Student: student, Seed: settings.Seed}, learned.Policy, examples)
}

// settingsToApply puts the flags over the run's settings. ownStudent says that they name the student.
func settingsToApply(c *cli.Context, learned *teach.Learned) (s teach.Settings, ownStudent bool, err error) {
	s = learned.Reusable()
	if !learned.ReadsGroup() {
		s.Group = ""
	}
	if s.Verifier == "label" && learned.Settings.MaxTokens == 0 {
		s.MaxTokens = max(s.MaxTokens, wrongLabelTokens)
	}
	err = eachSetting(c, slices.Concat(applyOverrides(), engineFlags()), func(key, value string) error {
		if !slices.Contains(applySettings, key) {
			return fmt.Errorf("apply has no setting %q; use one of %s", key, list(applySettings))
		}
		ownStudent = ownStudent || key == "student"
		return setChecked(&s, key, value)
	})
	return s, ownStudent, err
}
