package auto

import (
	"context"
	"slices"
	"strings"

	"tipster/eval"
	"tipster/task"
)

// recipe is a prompt in the terms that moves work in.
type recipe struct {
	instruction string
	layout      layout
	shots       []int    // rows
	labels      []string // as the demonstrations write them
	bold        bool     // it takes rows whose reply is far from their input
}

// bare is the recipe of the base prompt.
func (s *search) bare() recipe { return recipe{instruction: s.Task.BasePrompt, labels: s.Task.Labels} }

func (r recipe) shows(row int) bool { return slices.Contains(r.shots, row) }

func (r recipe) with(shots []int) recipe {
	r.shots = shots
	return r
}

// member is a prompt, and what is known of it.
type member struct {
	recipe
	prompt task.Prompt
	tokens int
	parent *member
	move   string // that made it of its parent
	step   int
	marks  map[int]mark // by row

	rung  int     // how many it has climbed
	loss  float64 // what it is raced by, on the most rows that it has raced on
	raced int     // those rows
	record
}

// record is how a prompt does as it would be deployed.
type record struct {
	rows                        int
	plainLoss, score, agreement float64
}

// mark is how a prompt did on a row.
type mark struct {
	score, loss float64 // where it was not judged by odds
	label       string
	logits      logits
}

// adopt makes members of the recipes that are new and fit.
func (s *search) adopt(parent *member, move string, recipes ...recipe) (children []*member, _ error) {
	for _, r := range recipes {
		m, err := s.build(r)
		if err != nil {
			return nil, err
		}
		id := m.prompt.ID()
		tooLong := m.tokens > s.room.tokens && (s.MaxPromptTokens > 0 || m.layout != layout{})
		// In an exported request, nothing may be taken for the place of the input.
		confusing := m.layout.placement == task.Each && strings.Contains(m.instruction, task.InputMark)
		if parent != nil && (s.seen[id] || tooLong || confusing || s.byOdds && len(m.shots) < fewestToCalibrate) {
			continue
		}
		m.parent, m.move, m.step, s.seen[id] = parent, move, s.Env.Step, true
		s.members, children = append(s.members, m), append(children, m)
	}
	return children, nil
}

// measure marks members, in one call, on those of the rows that they have neither met nor show.
func (s *search) measure(ctx context.Context, members []*member, rows []int) error {
	if s.byOdds {
		return s.markBy(ctx, s.odds, members, rows)
	}
	// Every step has the noise of the first, so that old marks compare with new ones.
	unchanging := *s.Env
	unchanging.Step = 0
	return s.markBy(ctx, unchanging.Measure, members, rows)
}

// reply marks a member by its replies to the first rows.
func (s *search) reply(ctx context.Context, m *member, rows int) error {
	return s.markBy(ctx, s.Evaluator.Score, []*member{m}, front(rows))
}

func (s *search) markBy(ctx context.Context, measure func(context.Context, []eval.Trial) ([]eval.Sheet, error), members []*member, rows []int) error {
	trials, asked := make([]eval.Trial, len(members)), make([][]int, len(members))
	for i, m := range members {
		asked[i] = slices.DeleteFunc(slices.Clone(rows), func(row int) bool { _, met := m.marks[row]; return met || m.shows(row) })
		trials[i] = s.trial(m, asked[i])
	}
	sheets, err := measure(ctx, trials)
	for i, sheet := range sheets {
		for x, score := range sheet.Scores() {
			row, first := asked[i][x], sheet.Outcomes[x][0]
			k := mark{score: score, loss: -s.Pay(score), label: first.Label}
			if s.byOdds {
				k.logits = s.lens.read(first.Odds, len(s.Task.Labels))
			}
			members[i].marks[row] = k
		}
	}
	return err
}

func (s *search) trial(m *member, rows []int) eval.Trial {
	trial := eval.Trial{Policy: m.prompt}
	for _, row := range rows {
		trial.Examples = append(trial.Examples, s.rows.examples[row])
	}
	return trial
}

// met keeps the rows that a member has been measured on.
func (m *member) met(rows []int) []int {
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool { _, met := m.marks[row]; return !met })
}
