package study

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tipster/internal/lmtest"
	"tipster/teach"
)

const planted = "Tip 17"

// twoTasks goes between a test's common settings and its rows. It has 8 lines.
const twoTasks = `
[[task]]
name = "a"
data = "a.csv"
[[task]]
name = "b"
data = "b.csv"
labels = ["yes", "no"]
`

const tipRow = `
[[row]]
name = "tip"
method = "fixed"
prompt = "` + planted + `"
`

// scene is a study of scripted models. The student "weak" gains nothing by the tip, and "broken" cannot be loaded.
type scene struct {
	t        *testing.T
	dir      string
	options  Options
	equipped []teach.Config
	students []*lmtest.Student // one for each of those
	onEquip  func()
	keep     func([]string)
}

func newScene(t *testing.T, text string) *scene {
	t.Helper()
	s := &scene{t: t, dir: t.TempDir()}
	s.options.Out = filepath.Join(s.dir, "out")
	for _, name := range []string{"a", "b"} {
		var rows strings.Builder
		for i := range 300 {
			fmt.Fprintf(&rows, "%[1]s %[2]d yes,yes\n%[1]s %[2]d no,no\n", name, i)
		}
		s.write(name+".csv", "text,label\n"+rows.String())
	}
	s.write("study.toml", text)
	return s
}

func (s *scene) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	must(s.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o600)))
}

func (s *scene) read(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.options.Out, name))
	must(s.t, err)
	return string(text)
}

func (s *scene) check() (*Plan, error) {
	study, err := Read(filepath.Join(s.dir, "study.toml"))
	if err != nil {
		return nil, err
	}
	plan, err := study.Plan(s.options)
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(func() { must(s.t, plan.Close()) })
	return plan, plan.Check(s.t.Context(), nil)
}

func (s *scene) checked() *Plan {
	s.t.Helper()
	plan, err := s.check()
	must(s.t, err)
	return plan
}

func (s *scene) run() *Plan {
	s.t.Helper()
	plan := s.checked()
	s.equipped, s.students = nil, nil
	must(s.t, plan.Run(s.t.Context(), Runner{Equip: s.equip, Keep: s.keep}))
	return plan
}

func (s *scene) equip(_ context.Context, config *teach.Config) error {
	if s.equipped = append(s.equipped, *config); s.onEquip != nil {
		s.onEquip()
	}
	clock, student := &lmtest.Clock{}, config.Settings.Student
	skill := func(prompt, _ string) float64 {
		if strings.Contains(prompt, planted) && student != "weak" {
			return 0.95
		}
		return 0.5
	}
	s.students = append(s.students, &lmtest.Student{Skill: skill, Clock: clock, PerCall: 50 * time.Millisecond})
	config.Student, config.Now = s.students[len(s.students)-1], clock.Now
	config.Teacher = &lmtest.Teacher{Tips: lmtest.Tips(20)}
	if student == "broken" {
		return errors.New("no such weights")
	}
	return nil
}

// lineOf gives the texts that follow a line's name.
func lineOf(t *testing.T, table Table, name string) []string {
	t.Helper()
	for _, line := range table.Lines {
		if line[0] == name {
			return line[1:]
		}
	}
	t.Fatalf("no line %q in %q", name, table.Lines)
	return nil
}

func wantLine(t *testing.T, table Table, name string, want ...string) {
	t.Helper()
	if got := lineOf(t, table, name); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("the line %q is %q, want %q", name, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, text)
		}
	}
}
