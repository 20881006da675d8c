package task

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"tipster/lm"
	"tipster/task/table"
	"tipster/verifier"
)

// kind is how examples become a task for one verifier.
type kind struct {
	// prepare sets the task's labels, and may respell the targets.
	prepare func(*loader) error
	// defaults suits the examples, which are the least held-out split, and may be none.
	defaults func(l *loader, examples []Example) (basePrompt string, sampling lm.Sampling)
	// stratum names the class whose share every split keeps.
	stratum func(*Example) string
	// showWorking, if there is one, adds the answer to reasoning that lacks it.
	showWorking func(*Example) string
}

// kinds has the verifiers that need more than openKind.
var kinds = map[string]kind{
	"countdown":       countdownKind,
	"label":           labelKind,
	"exact":           exactKind,
	"number":          numberKind,
	"number-anywhere": numberKind,
	"rouge":           rougeKind,
	"sari":            sariKind,
	"json":            jsonKind,
}

// loader is a task in the making.
type loader struct {
	*Task
	spec       Spec // with the built-in task's defaults, and what has been inferred so far
	base       builtin
	given      splits // the examples of each file
	inputsOnly bool
	custom     *verifier.Custom // from Build

	targetName     string                     // of the first file's column
	namesFromFile  bool                       // spec.Labels are a Parquet file's
	possibleHeader *Example                   // a first row that would be a label's only one
	partialInput   error                      // for a text task
	unclearPoints  error                      // for a task of numbers
	systems        [splitCount]map[int]string // of chats, by line
}

func newLoader(spec Spec) (*loader, error) {
	base, err := findBuiltin(spec.Task)
	if err != nil {
		return nil, err
	}
	spec = base.fill(spec)
	placement, err := parsePlacement(spec.Placement)
	if err != nil {
		return nil, err
	}
	l := &loader{Task: &Task{Name: spec.Task, Placement: placement, Manual: base.manual}, spec: spec, base: base}
	if name := l.kindName(); !verifier.Known(name) && name != verifier.CustomKind && spec.Verifier != "" {
		return nil, fmt.Errorf("unknown --verifier %q; choose one of %s", spec.Verifier, strings.Join(verifier.Names(), ", "))
	}
	if own := base.defaults.Verifier; (own == "label" || own == "countdown") && spec.Verifier != own {
		return nil, fmt.Errorf("--task %s is scored by the %s verifier; leave out --verifier or --task", spec.Task, own)
	}
	l.nameAfter(cmp.Or(spec.Data, spec.Val, spec.Test))
	return l, nil
}

func (l *loader) nameAfter(path string) {
	if l.Name == "" && path != "" {
		name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".zst")
		l.Name = strings.TrimSuffix(name, filepath.Ext(name))
	}
}

func (l *loader) kindName() string { return verifier.Kind(l.spec.Verifier) }

func (l *loader) kind() kind {
	if own, has := kinds[l.kindName()]; has {
		return own
	}
	return openKind
}

// Load reads, checks and splits a task's examples. With no Data, only the splits that have a file
// are filled, unless the task brings or generates its own.
func Load(spec Spec) (*Task, error) { return load(spec, (*loader).readFiles) }

func load(spec Spec, read func(*loader) error) (*Task, error) {
	l, err := newLoader(spec)
	if err == nil {
		err = read(l)
	}
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{l.inferVerifier, l.makeVerifier, l.checkExamples, l.holdOutFresh} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	if err := l.split(l.given, splitter{seed: spec.SplitSeed, stratum: l.kind().stratum, limits: [splitCount]int{spec.TrainLimit, spec.ValLimit, spec.TestLimit}}); err != nil {
		return nil, err
	}
	l.setDefaults()
	return l.Task, nil
}

// Describe gives the task with no examples, and reads no data file. What Load would infer from the
// data must be in the spec: the verifier, labels, base prompt and, for text, max_tokens.
func Describe(spec Spec) (*Task, error) {
	l, err := newLoader(spec)
	if err != nil {
		return nil, err
	}
	if l.spec.Verifier = cmp.Or(l.spec.Verifier, "label"); l.spec.Verifier == "label" && len(l.spec.Labels) == 0 {
		return nil, errors.New("with no data to infer them from, a task needs --labels or another --verifier")
	}
	if err := l.makeVerifier(); err != nil {
		return nil, err
	}
	l.setDefaults()
	return l.Task, nil
}

func (l *loader) readFiles() error {
	found := false
	for split, path := range [splitCount]string{l.spec.Data, l.spec.Val, l.spec.Test} {
		var file *table.Table
		var err error
		switch {
		case path != "":
			file, err = l.readTable(path)
		case split == train && l.base.data != nil:
			file, err = table.Parse(l.base.dataName, l.base.data, l.hints())
		case split == train && l.base.generate != nil:
			l.given[split], err = l.base.generate(l)
		default:
			continue
		}
		if err == nil && file != nil {
			err = l.read(split, file, !found)
		}
		if err != nil {
			return l.base.withForm(err)
		}
		found = true
	}
	if !found {
		return errors.New(cmp.Or(l.base.whereToGetData, "there are no examples; give --data FILE, or try --task demo"))
	}
	l.placeSystemMessages()
	return nil
}

// read makes a split's examples from a file.
func (l *loader) read(split int, file *table.Table, first bool) (err error) {
	if l.base.arrange != nil {
		l.base.arrange(file)
	}
	l.Sources = append(l.Sources, Source{Path: file.Path, SHA256: file.SHA256})
	l.Notes = append(l.Notes, file.Notes...)
	if first && l.spec.Verifier == "" && len(l.spec.Labels) == 0 && isCountdown(l.spec, file) {
		l.inferred("countdown", "the columns are nums and target")
	}
	if l.spec.Verifier == "countdown" {
		l.given[split], err = l.readCountdown(file)
		return err
	}
	return l.readPairs(split, file)
}

func (l *loader) makeVerifier() (err error) {
	if err := l.kind().prepare(l); err != nil {
		return err
	}
	spec := l.spec
	l.VerifierName, l.RankLabels = spec.Verifier, spec.RankLabels && len(l.Labels) > 0
	options := verifier.Options{Labels: l.Labels, MatchCase: spec.MatchCase, PartialCredit: spec.PartialCredit, LastAnswer: spec.LastAnswer}
	if l.Verifier, err = l.newVerifier(options); err != nil {
		return err
	}
	if spec.Verifier == "countdown" { // partial credit is a reward, and no part of the score
		spec.Metric = cmp.Or(spec.Metric, "accuracy")
	}
	l.Metric, err = verifier.FindMetric(l.Verifier, spec.Metric)
	return err
}

// checkExamples finds now what would otherwise stop a run, or be shown to a student as right.
func (l *loader) checkExamples() error {
	if custom, ok := l.Verifier.(*verifier.Custom); ok {
		if err := custom.Check(); err != nil {
			return err
		}
	}
	if name := l.kindName(); name != "label" && name != "countdown" { // whose targets we have spelled
		if l.unclearPoints != nil && strings.HasPrefix(name, "number") {
			return l.unclearPoints
		}
		if l.partialInput != nil {
			return l.partialInput
		}
		for e := range l.given.all() {
			if err := verifier.CheckCase(l.Verifier, e.Case); err != nil {
				return e.errorf("%v", err)
			}
		}
	}
	l.checkReasoning()
	return nil
}

func (l *loader) setDefaults() {
	examples := l.Train
	for _, heldOut := range [][]Example{l.Validation, l.Test} {
		if len(examples) == 0 {
			examples = heldOut
		}
	}
	prompt, sampling := l.kind().defaults(l, examples)
	l.BasePrompt, l.Sampling = cmp.Or(l.spec.BasePrompt, prompt), l.spec.sampling(sampling)
	if l.VerifierName == "countdown" {
		l.Manual = countdownBaselines()
	}
}
