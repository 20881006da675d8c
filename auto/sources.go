package auto

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/method"
	"tipster/rlloop"
	mutation "tipster/search"
)

// source is one way to come by new prompts.
type source struct {
	name    string
	prior   float64 // its share of the budget until it has a record
	propose func(context.Context, *zerolog.Event) ([]*member, error)

	spent, paid float64 // shares of training, and falls in the leader's loss
}

// sources shares the budget out by what is paying.
type sources struct {
	list     []*source
	last     *source // of the step before, which has yet to be charged
	progress float64
	steps    int
}

// writerPrior gives a model that writes instructions its first turn after about five other steps.
const writerPrior = 0.18

func (s *search) newSources() (all sources) {
	if s.room.shots > 0 {
		all.list = append(all.list, &source{name: "demonstrations", prior: 1, propose: s.vary})
	}
	if s.TryReflection && s.Mutator != nil {
		all.list = append(all.list, &source{name: "reflection", prior: writerPrior, propose: s.reflect(mutation.NewReflector(s.Env))})
	}
	if s.TryTeacher && s.Teacher != nil {
		all.list = append(all.list, &source{name: "teacher", prior: writerPrior, propose: s.coach(rlloop.NewCoach(s.Env))})
	}
	return all
}

// charge bills the last step to its source.
func (all *sources) charge(progress float64) {
	if all.last != nil {
		// A step that no budget counts, such as one with nothing new to score, must still end its source's turn.
		const leastCharge = 1e-4
		all.last.spent += max(leastCharge, progress-all.progress)
		all.steps++
	}
	all.last, all.progress = nil, progress
}

// next is the source that is furthest below its share. That grows with the square of what it has paid
// over what the same spending paid on average, each with one average step added for doubt.
func (all *sources) next() *source {
	var spent, paid float64
	for _, source := range all.list {
		spent, paid = spent+source.spent, paid+source.paid
	}
	steps := float64(max(1, all.steps))
	turn := func(source *source) float64 {
		merit := 1.0
		if paid > 0 && spent > 0 {
			merit = (source.paid/paid + 1/steps) / (source.spent/spent + 1/steps)
		}
		return (source.spent + spent/steps) / (source.prior * merit * merit)
	}
	all.last = slices.MinFunc(all.list, func(a, b *source) int { return cmp.Compare(turn(a), turn(b)) })
	return all.last
}

// instruct gives the leader other instructions.
func (s *search) instruct(move string, texts []string) ([]*member, error) {
	leader := cmp.Or(s.ladder.leader, s.base())
	var recipes []recipe
	for _, text := range texts {
		if !s.dropsALabel(text) {
			recipes = append(recipes, recipe{text, leader.layout, leader.shots, leader.bold})
		}
	}
	return s.adopt(leader, move, recipes...)
}

// dropsALabel finds an instruction that names fewer labels than the base prompt. Beside many
// demonstrations even one for another task scores as well, and nobody could maintain that.
func (s *search) dropsALabel(instruction string) bool {
	names := func(text, label string) bool { return strings.Contains(strings.ToLower(text), strings.ToLower(label)) }
	return slices.ContainsFunc(s.Task.Labels, func(label string) bool { return names(s.Task.BasePrompt, label) && !names(instruction, label) })
}

// rowsToRead are those of the leader's worst that the mutator may be shown.
const rowsToRead = 4

func (s *search) reflect(reflector mutation.Reflector) func(context.Context, *zerolog.Event) ([]*member, error) {
	return func(ctx context.Context, event *zerolog.Event) ([]*member, error) {
		leader, rows := s.ladder.leader, front(s.ladder.rungs[min(1, len(s.ladder.rungs)-1)])
		if err := s.measure(ctx, []*member{leader}, rows); err != nil {
			return nil, err
		}
		rows = s.scatter(nil, leader.met(rows))
		rows = rows[:(len(rows)+1)/2]
		slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(leader.marks[a].score, leader.marks[b].score) })
		sheets, err := s.Evaluator.Score(ctx, []eval.Trial{s.trial(leader, rows[:min(rowsToRead, len(rows))])})
		if err != nil {
			return nil, err
		}
		texts, err := reflector.Rewrite(ctx, leader.instruction, sheets[0], s.AutoPrompts, event)
		if err != nil {
			return nil, err
		}
		return s.instruct("reflection", texts)
	}
}

// coach pays each of the teacher's tips what it earns in the leader's place, on the first rung.
func (s *search) coach(coach rlloop.Coach) func(context.Context, *zerolog.Event) ([]*member, error) {
	return func(ctx context.Context, event *zerolog.Event) (children []*member, _ error) {
		err := coach.Step(ctx, s.AutoPrompts, func(tips []string) (verdicts map[string]rlloop.Verdict, err error) {
			rows := front(s.ladder.rungs[0])
			if children, err = s.instruct("teacher", tips); err == nil {
				err = s.measure(ctx, children, rows)
			}
			verdicts = map[string]rlloop.Verdict{}
			for _, child := range children {
				s.judge(child, rows)
				verdicts[child.instruction] = rlloop.Verdict{Prompt: child.prompt, Summary: method.Summary{Reward: -child.loss, Score: child.score}}
			}
			return verdicts, err
		}, event)
		return children, err
	}
}

// draft has an untrained writer propose instructions, which nothing has scored.
func (s *search) draft(ctx context.Context) error {
	var texts []string
	var err error
	if s.TryTeacher && s.Teacher != nil {
		texts, err = rlloop.NewCoach(s.Env).Write(ctx, s.AutoPrompts)
	} else {
		texts, err = mutation.NewReflector(s.Env).Rewrite(ctx, s.Task.BasePrompt, eval.Sheet{}, s.AutoPrompts, nil)
	}
	if err == nil {
		_, err = s.instruct("draft", texts)
	}
	return err
}
