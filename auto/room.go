package auto

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tipster/eval"
	"tipster/lm"
	"tipster/task"
)

const (
	// usualRoom is the tokens that a prompt may have beyond the base prompt's, unless the user sets a cap.
	usualRoom = 1536
	mostShots = 128
	// With fewer demonstrations, a reply too often runs on after its label, and there are none to trade.
	fewestToCalibrate = 2
	// rowsToSize show whether the task has demonstrations, and how long they are.
	rowsToSize = 16
)

// room is how large a prompt may be.
type room struct {
	tokens int
	shots  int // about the most that fit; 0 if there are to be none
	turns  map[int]*task.Turn
}

func (s *search) findRoom(ctx context.Context) error {
	base, err := s.Evaluator.PromptTokens(s.Evaluator.Base())
	if err != nil {
		return err
	}
	spare := usualRoom
	if s.MaxPromptTokens > 0 {
		spare = s.MaxPromptTokens - base
	}
	fitting, err := s.contextSpare(ctx, spare)
	if err != nil {
		return err
	}
	if fitting = s.Keep("room", fitting); fitting < min(spare, usualRoom) && s.ShotsOr(1) > 0 {
		s.Note("Beside the longest row, the student's context left about %d tokens for demonstrations.", fitting)
	}
	spare = fitting
	s.room = room{tokens: base + spare, turns: map[int]*task.Turn{}}
	if s.ShotsOr(1) == 0 {
		return nil
	}
	var sample task.Prompt
	for row := 0; row < min(rowsToSize*rowsToSize, len(s.rows.examples)) && len(sample.Demonstrations) < rowsToSize; row++ {
		if turn, err := s.turn(row); err != nil {
			return err
		} else if turn != nil {
			sample.Demonstrations = append(sample.Demonstrations, *turn)
		}
	}
	tokens, err := s.Evaluator.PromptTokens(sample)
	if shown := len(sample.Demonstrations); shown > 0 {
		const shortRows = 1.5 // so many of them fit in place of one
		s.room.shots = min(s.ShotsOr(mostShots), int(shortRows*float64(spare*shown)/float64(max(1, tokens))), (len(s.rows.examples)+1)/2)
	}
	return err
}

// contextSpare lowers a number of tokens until the student's context has room for them beside the
// longest row and a quarter more, since a new input may be longer than any here.
func (s *search) contextSpare(ctx context.Context, spare int) (int, error) {
	row := eval.Longest(1, func(e *task.Example) int { return len(e.Input) }, s.rows.examples)[0]
	row.Input += strings.ToValidUTF8(row.Input[:len(row.Input)/4], "")
	const mostToTry = 1 << 19
	for spare = min(spare, mostToTry); spare > 0; spare = spare * 3 / 4 {
		padded := task.Prompt{Instruction: s.Task.BasePrompt + strings.Repeat(" a", spare+min(s.Task.Sampling.MaxTokens, usualRoom))}
		err := s.Evaluator.Student.Check(ctx, []lm.Request{s.Evaluator.Request(padded, row, 0)})
		if _, refused := errors.AsType[*lm.RequestError](err); !refused {
			return spare, err
		}
	}
	return 0, nil
}

// turn is nil for a row that cannot be shown.
func (s *search) turn(row int) (*task.Turn, error) {
	if turn, known := s.room.turns[row]; known {
		return turn, nil
	}
	if row < 0 {
		name := s.Task.Labels[s.rows.class(row)]
		return &task.Turn{Input: name, Output: name}, nil
	}
	example, _ := s.boldest(row)
	turn, ok, err := s.TurnOf(example)
	s.room.turns[row] = nil
	if ok {
		s.room.turns[row] = &turn
	}
	return s.room.turns[row], err
}

// build makes a recipe's prompt, less its earliest demonstrations if it is too long.
func (s *search) build(r recipe) (*member, error) {
	m := &member{recipe: r, marks: map[int]mark{}}
	m.prompt = task.Prompt{Instruction: r.instruction, Placement: r.layout.placement, Frame: r.layout.frame}
	m.shots = nil
	for _, row := range r.shots[max(0, len(r.shots)-s.room.shots):] {
		if turn, err := s.turn(row); err != nil {
			return nil, err
		} else if turn != nil && !slices.Contains(m.shots, row) {
			m.shots, m.prompt.Demonstrations = append(m.shots, row), append(m.prompt.Demonstrations, s.shownAs(r, row, *turn))
		}
	}
	for {
		tokens, err := s.Evaluator.PromptTokens(m.prompt)
		if m.tokens = tokens; err != nil || tokens <= s.room.tokens || len(m.shots) == 0 {
			return m, err
		}
		over := max(1, len(m.shots)*(tokens-s.room.tokens)/tokens)
		m.shots, m.prompt.Demonstrations = m.shots[over:], m.prompt.Demonstrations[over:]
	}
}
