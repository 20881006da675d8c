package cli

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"tipster/run"
	"tipster/task"
	"tipster/teach"
	"tipster/verifier"
)

const mostSamples = 4096

func (con console) evalCommand() *cli.Command {
	var given contenders
	return &cli.Command{
		Name:      "eval",
		Usage:     "score prompts or runs side by side",
		UsageText: "tipster eval --data FILE | --task NAME | --run RUN [--prompt TEXT]... [FLAGS]",
		Description: example("Gains are paired, against the first prompt given. With no prompt, the base prompt is scored.\nWith no task, --run repeats the run's own test.",
			`tipster eval --data reviews.csv --split all --prompt "Say good or bad." --prompt-file mine.txt`),
		Flags: slices.Concat(given.flags(), taskFlags(), []cli.Flag{
			&cli.StringFlag{Name: "split", Value: testSplit, Usage: "score the rows of `SPLIT`: train, validation, test, fresh or all"},
			&cli.IntFlag{Name: "samples", DefaultText: "1", Usage: "sample `N` replies to each row, and report pass@1 to pass@N"},
			&cli.IntFlag{Name: "limit", DefaultText: "all", Usage: "score a stratified sample of `N` rows"},
			&cli.IntFlag{Name: "shots", DefaultText: "all", Usage: "keep only a prompt's first `N` demonstrations"},
			&cli.StringFlag{Name: "outputs", Usage: "write every reply and its score to `FILE`, as JSON Lines"},
			configFlag(), jsonFlag(),
		}, engineFlags()),
		Action: func(c *cli.Context) error { return con.eval(c, given) },
	}
}

// evaluation is one eval command.
type evaluation struct {
	con        console
	contenders contenders
	settings   teach.Settings
	task       *task.Task

	split          string
	samples, limit int  // a limit of 0 is none
	limitOfRun     bool // the limit is the size of a run's own test
	rows           []task.Example

	tunedOn func(task.Example) bool // whether any of the authors was trained on a row; nil if none is a tune run

	studentHash string // that the student should have, if known
	outputs     *outputsFile
	notes       []string
}

func (e *evaluation) notef(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

func (con console) eval(c *cli.Context, given contenders) error {
	e := &evaluation{con: con, contenders: given}
	if err := e.readFlags(c); err != nil {
		return err
	}
	if err := e.loadTask(c); err != nil {
		return err
	}
	defer e.task.Close()
	if len(e.contenders) == 0 {
		con.describeTask(e.task)
		e.contenders = contenders{{policy: task.Prompt{Instruction: e.task.BasePrompt}}}
	} else {
		for _, note := range e.task.Notes {
			con.stderr.logf("%s", note)
		}
	}
	for _, given := range e.contenders {
		noteProvisional(e.notef, given.runFolder())
	}
	if err := e.chooseRows(c.IsSet("split")); err != nil {
		return err
	}
	if c.IsSet("outputs") {
		var err error
		if e.outputs, err = createOutputs(c.String("outputs"), e.inputFiles(c)); err != nil {
			return err
		}
		defer e.outputs.discard()
	}
	result, err := e.compare(c.Context)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		for _, note := range result.Notes {
			con.stderr.logf("%s", note)
		}
		return con.stdout.jsonLine(result)
	}
	result.print(con.stdout)
	return nil
}

func (e *evaluation) readFlags(c *cli.Context) (err error) {
	if err := wantArguments(c); err != nil {
		return err
	}
	splits := []string{trainSplit, validationSplit, testSplit, allSplits, freshSplit}
	if e.split = c.String("split"); !slices.Contains(splits, e.split) {
		return fmt.Errorf("unknown --split %q; choose one of %s", e.split, list(splits))
	}
	if c.IsSet("limit") {
		if e.limit, err = atLeastOne(c, "limit"); err != nil {
			return err
		}
	}
	if e.samples = c.Int("samples"); c.IsSet("samples") && (e.samples < 1 || e.samples > mostSamples) {
		return fmt.Errorf("--samples is %d; it must be from 1 to %d", e.samples, mostSamples)
	}
	if err := e.contenders.read(); err != nil || !c.IsSet("shots") {
		return err
	}
	return e.contenders.keepShots(c.Int("shots"))
}

// loadTask reads the task that was given or, if there is none, that of the first run.
func (e *evaluation) loadTask(c *cli.Context) error {
	s, err := teach.Resolve(func(s *teach.Settings) error { return applyFlags(c, taskFlags(), s) })
	if err != nil {
		return err
	}
	learned := e.contenders.firstRun()
	own := learned != nil && cmp.Or(s.Task, s.Data, s.Val, s.Test) == ""
	if own {
		if s, err = ownSettings(c, learned); err != nil {
			return err
		}
		if e.limit == 0 && e.split == testSplit {
			e.limit, e.limitOfRun = testedRows(learned.Dir), true
		}
	}
	for i, given := range e.contenders {
		if given.learned != nil && teach.Tunes(given.learned.Settings.Method) {
			e.contenders[i].student = given.learned.Settings.Student
		}
	}
	if learned != nil {
		if s.Student == "" || s.Student == learned.Settings.Student {
			e.studentHash = learned.Hashes[teach.StudentRole]
		}
		if s.Student, err = borrowModel(teach.StudentRole, s.Student, learned.Settings.Student, learned.Dir); err != nil {
			return err
		}
	}
	if own && verifier.Kind(s.Verifier) == "judge" {
		if s.Judge, err = borrowModel(teach.JudgeRole, s.Judge, learned.Settings.Judge, learned.Dir); err != nil {
			return err
		}
	}
	s.Student, e.samples = cmp.Or(s.Student, defaultModel), cmp.Or(e.samples, s.TestSamples)
	if e.settings = s; own {
		if e.task, err = ownTask(s.Spec, learned.Dir); err == nil && e.split == freshSplit {
			err = e.task.DrawFresh(s.Spec)
		}
	} else {
		e.task, err = task.LoadForScoring(s.Spec)
	}
	return err
}

// inputFiles lists what --outputs must not replace. Some entries may name no file.
func (e *evaluation) inputFiles(c *cli.Context) []string {
	s := e.settings
	files := []string{c.String("config"), c.String("task"), s.Data, s.Val, s.Test, s.Student, s.Judge}
	if _, argument, ok := strings.Cut(s.Verifier, ":"); ok {
		files = append(append(files, argument), strings.Fields(argument)...)
	}
	for _, source := range e.task.Sources {
		files = append(files, source.Path)
	}
	for _, student := range e.students() {
		for _, name := range []string{run.StudentAdapterFile, run.TrainedRowsFile, run.ManifestFile} {
			files = append(files, filepath.Join(student, name))
		}
	}
	for _, given := range e.contenders {
		if given.flag == promptFileFlag {
			files = append(files, given.value)
		}
		if dir := given.runFolder(); dir != "" {
			for _, name := range []string{run.ManifestFile, run.ResultFile, run.RequestFile, run.PromptFile, run.PolicyFile, run.AdapterFile, run.EventsFile, run.PromptsFile} {
				files = append(files, filepath.Join(dir, name))
			}
			files = append(files, splitPath(dir, trainSplit), splitPath(dir, validationSplit), splitPath(dir, testSplit))
		}
	}
	return files
}
