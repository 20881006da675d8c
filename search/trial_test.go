package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pelletier/go-toml/v2"
	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/lm"
	"tipster/method"
	"tipster/task"
)

var methods = map[string]method.Method{"reflect": Reflect, "routed": Routed, "ape": APE, "apo": APO, "evo-ga": EvoGA, "evo-de": EvoDE}

func eachMethod(t *testing.T, test func(*testing.T, *trial)) {
	for _, name := range slices.Sorted(maps.Keys(methods)) {
		t.Run(name, func(t *testing.T) { test(t, newTrial(t, methods[name], `shots = 0`)) })
	}
}

// scripted is a mutator. A reply that ends in lmtest.CutOff ends for length.
type scripted struct {
	reply     func(n int, question string) string
	context   int // the most bytes in a question; 0 is no limit
	questions []string
	calls     int
}

func (s *scripted) Generate(ctx context.Context, requests []lm.Request) (replies []lm.Reply, _ error) {
	for i, request := range requests {
		if s.context > 0 && len(request.Messages[0].Content) > s.context {
			return nil, &lm.RequestError{Index: i, Err: errors.New("the prompt is past the context")}
		}
	}
	s.calls++
	for _, request := range requests {
		s.questions = append(s.questions, request.Messages[0].Content)
		reply := lm.Reply{Text: s.reply(len(s.questions), request.Messages[0].Content), Finish: lm.Stop}
		if strings.HasSuffix(reply.Text, lmtest.CutOff) {
			reply.Finish = lm.Length
		}
		replies = append(replies, reply)
	}
	return replies, ctx.Err()
}

// trial is a method on scripted models, without package teach.
type trial struct {
	*testing.T
	method.Settings
	method  method.Method
	task    *task.Task
	student *lmtest.Student
	mutator *scripted
	budget  *eval.Budget

	search method.Search
	steps  int
	events bytes.Buffer
	notes  string
}

// newTrial turns the openers off, so that a scripted reply is the whole of a rewrite.
func newTrial(t *testing.T, m method.Method, settings ...string) *trial {
	openers := oneWordOpeners
	oneWordOpeners = []string{""}
	t.Cleanup(func() { oneWordOpeners = openers })
	r := &trial{
		T: t, Settings: method.Defaults(), method: m, task: lmtest.Task(t, 400, 2, 2),
		student: &lmtest.Student{Skill: lmtest.Skills(0.5, nil)},
		mutator: &scripted{reply: func(n int, _ string) string { return fmt.Sprint("Tip ", n) }},
		budget:  eval.NewBudget(eval.Limit{}, time.Now),
	}
	return r.set(m.Defaults).set(settings...)
}

func (r *trial) set(settings ...string) *trial {
	for _, text := range settings {
		if err := toml.Unmarshal([]byte(text), &r.Settings); err != nil {
			r.Fatal(err)
		}
	}
	return r
}

func (r *trial) try(steps int) (err error) {
	env := method.NewEnv(r.Settings, &eval.Evaluator{Task: r.task, Student: r.student, Budget: r.budget}, r.task.Train)
	env.Mutator = r.mutator
	env.Note = func(format string, values ...any) { r.notes += fmt.Sprintf(format, values...) }
	if r.search, err = r.method.Start(r.Context(), env); err != nil {
		return err
	}
	log := zerolog.New(&r.events)
	for r.steps = 0; r.steps < steps; r.steps++ {
		env.Step++
		event := log.Log()
		if _, err := r.search.Step(r.Context(), event); err != nil {
			return err
		}
		event.Send()
	}
	return r.search.(method.Finisher).Finish(r.Context())
}

// run gives the prompts that some steps put forward, without the base prompt, the best first.
func (r *trial) run(steps int) []task.Prompt {
	r.Helper()
	if err := r.try(steps); err != nil {
		r.Fatal(err)
	}
	return r.prompts()
}

func (r *trial) prompts() (prompts []task.Prompt) {
	candidates := r.search.Candidates()
	slices.SortStableFunc(candidates, func(a, b eval.Candidate) int { return int(1e9 * (b.Evidence - a.Evidence)) })
	seen := map[string]bool{task.Prompt{Instruction: r.task.BasePrompt}.ID(): true}
	for _, c := range candidates {
		all, _ := c.Policy.Prompts(r.Context(), r.task.Train)
		for _, prompt := range all {
			if id := prompt.ID(); !seen[id] {
				seen[id], prompts = true, append(prompts, prompt)
			}
		}
	}
	return prompts
}

func (r *trial) wantNote(part string) {
	r.Helper()
	if !strings.Contains(r.notes, part) {
		r.Errorf("the notes %q lack %q", r.notes, part)
	}
}

// longerIsBetter rewards any prompt that the search lets through.
func longerIsBetter(prompt, _ string) float64 { return 0.6 - 3/float64(len(prompt)+10) }

// own is the instruction that a question asks to have changed.
func own(question string) string {
	const mark = "\nInstruction: "
	line, _, _ := strings.Cut(question[strings.LastIndex(question, mark)+len(mark):], "\n")
	return line
}
