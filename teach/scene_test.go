package teach

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/method"
	"tipster/task"
)

const planted = "Tip 17"

// scene is a run on scripted models that take 50 ms a call and 4 s an update.
type scene struct {
	Config
	student          *lmtest.Student
	teacher, mutator *lmtest.Teacher
	clock            *lmtest.Clock
}

func newScene(t testing.TB, choices ...string) *scene {
	t.Helper()
	clock := &lmtest.Clock{}
	s := &scene{
		clock:   clock,
		student: &lmtest.Student{Skill: lmtest.Skills(0.5, map[string]float64{planted: 0.9}), Clock: clock, PerCall: 50 * time.Millisecond},
		teacher: &lmtest.Teacher{Tips: lmtest.Tips(60), Clock: clock, PerStep: 4 * time.Second},
		mutator: &lmtest.Teacher{Tips: lmtest.Tips(60)},
	}
	settings, err := resolve(append([]string{"method=freeform", "learning_rate=0.5"}, choices...)...)
	must(t, err)
	s.Config = Config{
		Settings: settings, Task: lmtest.Task(t, 400, 500, 600), Student: s.student, Teacher: s.teacher, Mutator: s.mutator,
		Hashes: map[string]string{StudentRole: "s", TeacherRole: "t"}, Out: filepath.Join(t.TempDir(), "run"), Now: clock.Now,
	}
	return s
}

func (s *scene) method() method.Method { return methods[s.Method] }

func (s *scene) run(t testing.TB) *Result {
	t.Helper()
	result, err := Run(t.Context(), s.Config)
	must(t, err)
	return result
}

// rescore tests the policy in the run's folder on the first rows of the test split.
func (s *scene) rescore(t *testing.T, rows int) float64 {
	t.Helper()
	learned, err := LoadPolicy(s.Out)
	must(t, err)
	if _, _, needed := learned.Teacher(); needed {
		learned.UseTeacher(s.teacher)
	}
	e := &eval.Evaluator{Task: s.Task, Student: s.student, Seed: s.Seed, Budget: eval.NewBudget(eval.Limit{}, time.Now)}
	sheets, err := e.Score(t.Context(), []eval.Trial{{Policy: learned.Policy, Examples: s.Task.Test[:rows]}})
	must(t, err)
	return sheets[0].Value(s.Task.Metric)
}

// readPrompt gives the texts of the run's fixed prompt, a line each.
func readPrompt(t *testing.T, s *scene) string {
	t.Helper()
	learned, err := LoadPolicy(s.Out)
	must(t, err)
	prompt := learned.Policy.(task.Prompt)
	lines := []string{prompt.Instruction}
	for _, turn := range prompt.Demonstrations {
		lines = append(lines, turn.Input, turn.Output)
	}
	return strings.Join(lines, "\n")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func wantNote(t *testing.T, result *Result, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(result.Notes, "\n"), part) {
		t.Errorf("the notes %q lack %q", result.Notes, part)
	}
}
