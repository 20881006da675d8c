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
)

// instruct gives the leader other instructions.
func (s *search) instruct(move string, texts []string) ([]*member, error) {
	leader := cmp.Or(s.ladder.leader, s.base())
	var recipes []recipe
	for _, text := range texts {
		if !s.dropsALabel(text) {
			r := leader.recipe
			r.instruction = text
			recipes = append(recipes, r)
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

// reflect has the mutator rewrite the leader's instruction, after reading some of its failures.
func (s *search) reflect(ctx context.Context, event *zerolog.Event) ([]*member, error) {
	leader, rows := s.ladder.leader, front(s.ladder.middle())
	if err := s.measure(ctx, []*member{leader}, rows); err != nil {
		return nil, err
	}
	rows = s.scatter(nil, leader.met(rows))
	rows = rows[:(len(rows)+1)/2] // so that it does not always read the same
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(leader.marks[a].score, leader.marks[b].score) })
	sheets, err := s.Evaluator.Score(ctx, []eval.Trial{s.trial(leader, rows[:min(rowsToRead, len(rows))])})
	if err != nil {
		return nil, err
	}
	texts, err := s.mutator.Rewrite(ctx, leader.instruction, sheets[0], s.AutoPrompts, event)
	if err != nil {
		return nil, err
	}
	return s.instruct("reflection", texts)
}

// coach pays each of the teacher's tips what it earns in the leader's place, on the first rung.
func (s *search) coach(ctx context.Context, event *zerolog.Event) (children []*member, _ error) {
	judge := func(tips []string) (_ map[string]rlloop.Verdict, err error) {
		if children, err = s.instruct("teacher", tips); err != nil {
			return nil, err
		}
		rows, verdicts := front(s.ladder.rungs[0]), map[string]rlloop.Verdict{}
		if err := s.measure(ctx, children, rows); err != nil {
			return nil, err
		}
		for _, child := range children {
			s.judge(child, rows)
			verdicts[child.instruction] = rlloop.Verdict{Prompt: child.prompt, Summary: method.Summary{Reward: -child.loss, Score: child.score}}
		}
		return verdicts, nil
	}
	err := s.teacher.Step(ctx, s.AutoPrompts, judge, event)
	return children, err
}

// draft has an untrained writer propose instructions, which nothing has scored.
func (s *search) draft(ctx context.Context) (err error) {
	var texts []string
	if s.teacher != nil {
		texts, err = s.teacher.Write(ctx, s.AutoPrompts)
	} else {
		texts, err = s.mutator.Rewrite(ctx, s.Task.BasePrompt, eval.Sheet{}, s.AutoPrompts, nil)
	}
	if err == nil {
		_, err = s.instruct("draft", texts)
	}
	return err
}
