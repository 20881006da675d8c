package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tipster/eval"
	"tipster/task"
	"tipster/teach"
)

// students names each that a prompt is given to, once.
func (e *evaluation) students() (names []string) {
	for _, c := range e.contenders {
		if name := e.studentOf(c); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// authors names the students, and the models that wrote the runs' prompts.
func (e *evaluation) authors() []string {
	names := e.students()
	for _, c := range e.contenders {
		if c.learned == nil {
			continue
		}
		for _, role := range c.learned.Settings.Authors() {
			if role.Name != teach.StudentRole {
				names = append(names, *role.Model)
			}
		}
	}
	return names
}

func (e *evaluation) studentOf(c contender) string { return cmp.Or(c.student, e.settings.Student) }

// equip loads the models, and gives an evaluator for each student.
func (e *evaluation) equip(ctx context.Context, models *models) (map[string]*eval.Evaluator, error) {
	if !slices.Contains(e.students(), e.settings.Student) {
		e.notef("The student %s is not scored: a tune run answers as its own student. To compare the two, add a --prompt or --prompt-file for it.", e.settings.Student)
	}
	evaluators := map[string]*eval.Evaluator{}
	for _, name := range e.students() {
		student, err := models.open(ctx, teach.StudentRole, name, e.settings)
		if err != nil {
			return nil, err
		}
		if hash := student.Hash(); name == e.settings.Student && e.studentHash != "" && hash != "" && hash != e.studentHash {
			e.notef("The weights of %s have changed since the run.", name)
		}
		evaluators[name] = &eval.Evaluator{Task: e.task, Student: student, Seed: e.settings.Seed, Budget: eval.NewBudget(eval.Limit{}, time.Now)}
		// Countdown takes the last answer, so there more text could change the score. A ranked label is whole.
		if e.outputs != nil && !e.task.RankLabels && e.task.VerifierName != "countdown" {
			evaluators[name].Student = wholeReplies{student}
		}
	}
	for _, c := range e.contenders {
		if c.learned == nil {
			continue
		}
		if err := models.giveTeacher(ctx, c.learned, e.settings); err != nil {
			return nil, err
		}
	}
	return evaluators, models.seatJudge(ctx, e.task.Verifier, e.settings)
}

// sample gives a sheet for each prompt, in one call to each student.
func (e *evaluation) sample(ctx context.Context, evaluators map[string]*eval.Evaluator, rows []task.Example) ([]eval.Sheet, error) {
	sheets := make([]eval.Sheet, len(e.contenders))
	for _, student := range e.students() {
		var places []int
		var trials []eval.Trial
		for i, c := range e.contenders {
			if e.studentOf(c) == student {
				places, trials = append(places, i), append(trials, eval.Trial{Policy: c.policy, Examples: rows})
			}
		}
		own, err := evaluators[student].Sample(ctx, trials, 0, e.samples)
		if err != nil {
			return nil, err
		}
		for i, place := range places {
			sheets[place] = own[i]
		}
	}
	return sheets, nil
}
