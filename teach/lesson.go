package teach

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"tipster/eval"
	"tipster/journal"
	"tipster/lm"
	"tipster/method"
	"tipster/run"
	"tipster/verifier"
)

// lesson is a run under way.
type lesson struct {
	Config
	method method.Method
	limit  eval.Limit
	plan   run.Plan
	folder *run.Folder
	// All that depends on a model, the clock or the budget must pass through the journal.
	journal *journal.Journal

	evaluator *eval.Evaluator
	learner   lm.Learner // nil unless the method trains the teacher or the student
	tuning    tuning
	env       *method.Env
	search    method.Search
	learned   bool // the last step had something to train on

	budget        *eval.Budget
	trainingBegan float64       // the share of the budget that was spent before the first step
	ranOut        bool          // training ended for want of budget
	shrunk        bool          // the steps were made smaller to fit the budget
	shorterWins   bool          // in a tie on validation
	revision      int           // of the methods, when the run began
	timing        float64       // the share of the budget that went on timing the student
	tokenTime     time.Duration // for the teacher or mutator to add a token to a few texts
	contenders    int           // the candidates so far, under whole_splits
	testedParts   int           // of a composite policy

	standings eval.Standings // empty before the race
	curve     [][]eval.Summary
	recordAs  string // the file of the student's calls, if not the phase's
	progress  Progress
	notes     []string
}

func newLesson(config Config) (*lesson, error) {
	switch {
	case config.Task == nil:
		return nil, errors.New("a run needs a task; give one with --task or --data")
	case config.Out == "":
		return nil, errors.New("a run needs a folder; give one with --out")
	}
	if err := cmp.Or(config.Validate(), config.Task.CheckLearnable()); err != nil {
		return nil, err
	}
	if len(config.Task.Validation) == 0 || len(config.Task.Test) == 0 {
		return nil, errors.New("a run needs validation and test rows; give more data, or --val and --test")
	}
	l := &lesson{Config: config}
	if l.Steps == nil {
		l.Budget = cmp.Or(l.Budget, DefaultBudget)
	}
	if l.Now == nil {
		l.Now = time.Now
	}
	l.method = l.methodInUse()
	if err := cmp.Or(l.checkMethod(), l.leaveOutTrained()); err != nil {
		return nil, err
	}
	var err error
	if l.limit, err = eval.ParseLimit(l.Budget); err != nil {
		return nil, err
	}
	l.startClock()
	if err := l.describe(); err != nil || l.budget.Timed() {
		return l, err
	}
	return l, l.fitBudget()
}

// meetModels checks that the models are there and fit the task, and gives the teacher its adapter.
func (l *lesson) meetModels(ctx context.Context) (err error) {
	judged, needsJudge := l.Task.Verifier.(verifier.ModelUser)
	switch {
	case l.Student == nil:
		return errors.New("a run needs a student; give one with --student")
	case l.method.Teacher && l.Teacher == nil && !l.method.Mixes:
		return fmt.Errorf("the method %s trains a teacher; give one with --teacher", l.Method)
	case l.method.Mutator && l.Mutator == nil && !l.method.Mixes:
		return fmt.Errorf("the method %s has a mutator rewrite prompts; give one with --mutator", l.Method)
	case needsJudge && l.Judge == nil:
		return errors.New("the judge verifier needs a model; give one with --judge")
	case needsJudge:
		judged.UseModel(l.Judge)
	}
	if err := l.evaluator.CheckFit(ctx); err != nil {
		return err
	}
	if l.method.Tunes {
		return l.meetTrainee()
	}
	if err := l.checkCap(); err != nil || !l.method.Teacher || l.Teacher == nil {
		return err
	}
	if l.learner, err = l.Teacher.NewLearner(l.adapter()); err != nil {
		return fmt.Errorf("giving the teacher an adapter: %w", err)
	}
	return nil
}

func (l *lesson) adapter() lm.LoRA {
	return lm.LoRA{Rank: l.LoRARank, Alpha: l.LoRAAlpha, Targets: l.LoRATargets, Seed: l.Seed}
}

func (l *lesson) closeLearner() {
	if l.learner != nil {
		l.learner.Close()
		l.learner = nil
	}
}

func (l *lesson) startClock() { l.useBudget(eval.NewBudget(l.limit, l.Now)) }

func (l *lesson) useBudget(budget *eval.Budget) {
	l.budget = budget
	l.evaluator = &eval.Evaluator{Task: l.Task, Student: l.Student, Seed: l.Seed, Budget: l.budget, Record: l.record}
}

func (l *lesson) stored() (*Result, error) {
	text, err := run.Finished(l.Out, l.plan)
	if text == nil || err != nil {
		return nil, err
	}
	result := &Result{Stored: true}
	if err := json.Unmarshal(text, result); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; remove it, and the same command writes it again", filepath.Join(l.Out, run.ResultFile), err)
	}
	return result, nil
}

func (l *lesson) teach(ctx context.Context) (*Result, error) {
	if err := l.prepare(ctx); err != nil {
		return nil, err
	}
	carryOut := l.findPrompt
	if l.method.Tunes {
		carryOut = l.tune
	}
	result, err := carryOut(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.journal.GoLive(); err != nil {
		return nil, err
	}
	if err := l.export(nil); err != nil {
		return nil, err
	}
	if err := run.Finish(l.folder, result); err != nil {
		return nil, err
	}
	l.enter(Finished)
	return result, nil
}

func (l *lesson) prepare(ctx context.Context) error {
	l.enter(Preparing)
	if l.folder.Aside != "" {
		l.note("An unfinished attempt with no checkpoint was moved to %s, and the run began afresh.", l.folder.Aside)
	}
	for name, examples := range splitsOf(l.Task) {
		if err := run.WriteLines(l.folder, run.SplitFile(name), splitRows(examples)); err != nil {
			return err
		}
	}
	if l.budget.Timed() {
		if err := l.timeModels(ctx); err != nil {
			return err
		}
	}
	if err := l.keepBeginning(ctx); err != nil {
		return err
	}
	if err := cmp.Or(l.noteUnused(), l.startSearch(ctx)); err != nil {
		return err
	}
	return l.timePolicy(ctx)
}

// note adds a sentence to the result, once.
func (l *lesson) note(format string, values ...any) {
	if note := fmt.Sprintf(format, values...); !slices.Contains(l.notes, note) {
		l.notes = append(l.notes, note)
	}
}
