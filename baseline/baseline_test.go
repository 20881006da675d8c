package baseline

import (
	"strings"
	"testing"
	"time"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/method"
	"tipster/task"
)

func setUp(t *testing.T, skill float64) (*method.Env, *lmtest.Student) {
	student := &lmtest.Student{Skill: lmtest.Skills(skill, nil)}
	e := &eval.Evaluator{Task: lmtest.Task(t, 60, 2, 2), Student: student, Budget: eval.NewBudget(eval.Limit{}, time.Now)}
	return method.NewEnv(method.Defaults(), e, e.Task.Train), student
}

func TestFixedTakesOnePromptAndItsFirstShots(t *testing.T) {
	env, _ := setUp(t, 1)
	env.Task.Manual = map[string]task.Prompt{"mi": {Instruction: "Hand-made.", Demonstrations: make([]task.Turn, 3)}}
	for choice, want := range map[[2]string]string{{"", ""}: "needs a prompt", {"a", "mi"}: "only one of", {"", "ni"}: "choose from: mi"} {
		env.Prompt, env.Manual = choice[0], choice[1]
		if err := Fixed.Check(env.Settings, env.Task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", choice, err)
		}
	}
	env.Prompt, env.Manual, env.Shots = "", "mi", new(1)
	search, err := Fixed.Start(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	if got := search.Candidates()[0].Policy.(task.Prompt); got.Instruction != "Hand-made." || len(got.Demonstrations) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestTheStudentsOwnRepliesAreOnlyRightOnes(t *testing.T) {
	env, _ := setUp(t, 0.5)
	env.ShotReplies = "student"
	r, err := retrieval(t.Context(), env)
	if err != nil || len(r.Pool) < 15 || len(r.Pool) > 45 {
		t.Fatalf("%d of 60 rows, %v", len(r.Pool), err)
	}
	for _, shot := range r.Pool {
		if !strings.HasSuffix(shot.Input, shot.Output) {
			t.Errorf("%+v is wrong", shot)
		}
	}
	env, _ = setUp(t, 0)
	env.ShotReplies = "student"
	if _, err := retrieval(t.Context(), env); err == nil || !strings.Contains(err.Error(), "nothing to show") {
		t.Errorf("with no right reply: %v", err)
	}
}

func TestARandomSetIsNeverScoredOnARowThatItShows(t *testing.T) {
	env, student := setUp(t, 0.5)
	search, err := RandomShot.Start(t.Context(), env)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := search.Step(t.Context(), nil); err != nil || len(search.Candidates()) != env.GroupSize {
		t.Fatalf("%d candidates, %v", len(search.Candidates()), err)
	}
	for _, call := range student.Batches[0] {
		if strings.Contains(call.Instruction, call.Input) || strings.Count(call.Instruction, "\nyes") != 4 {
			t.Fatalf("%+v", call)
		}
	}
}

func TestRowsWithNoReasoningShowTheirAnswers(t *testing.T) {
	env, student := setUp(t, 0)
	env.ShotReplies = "reasoning"
	if r, err := retrieval(t.Context(), env); err != nil || len(r.Pool) != 60 || len(student.Batches) > 0 {
		t.Errorf("%d demonstrations, after %d calls to the student: %v", len(r.Pool), len(student.Batches), err)
	}
}
