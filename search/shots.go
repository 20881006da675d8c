package search

import (
	"slices"

	"tipster/method"
	"tipster/task"
)

const (
	// The most demonstrations in a prompt, unless shots is set.
	labelShots, textShots = 8, 3
	// turnTokens keeps out a demonstration that would slow every call. Past turnBytes it is not even counted.
	turnTokens, turnBytes = 512, 1 << 16
)

func reflectShots(env *method.Env) int {
	if len(env.Task.Labels) > 0 {
		return env.ShotsOr(labelShots)
	}
	return env.ShotsOr(textShots)
}

// demonstrate gives the parent a row that it failed, as a turn. While there is room, other rows come
// with it, as a lone demonstration draws every reply to its own. Then it takes another's place.
func (p *population) demonstrate(parent *member) (r rewrite, ok bool, err error) {
	rows := []task.Example{parent.failures[p.Random.IntN(len(parent.failures))].row}
	if room := p.shots - len(parent.turns); room > 1 {
		rows = append(rows, p.batches.Next(1+p.Random.IntN(room-1))...)
	}
	child := member{rewrite: rewrite{parent, parent.text, slices.Clone(parent.turns)}}
	for _, row := range rows {
		turn, known, err := p.turnOf(row)
		if err != nil {
			return r, false, err
		}
		if !known || child.shows(row) {
			continue
		}
		if ok = true; len(child.turns) < p.shots {
			child.turns = slices.Insert(child.turns, p.Random.IntN(len(child.turns)+1), turn)
		} else {
			child.turns[p.Random.IntN(len(child.turns))] = turn
		}
	}
	return child.rewrite, ok, nil
}

// turnOf shows the working, where the task knows it and it is not too long.
func (p *population) turnOf(row task.Example) (task.Turn, bool, error) {
	for _, reasoning := range []bool{true, false} {
		turn, ok := p.Task.Demonstration(row, reasoning)
		if !ok || len(turn.Input)+len(turn.Output) > turnBytes {
			continue
		}
		if tokens, err := p.Evaluator.Student.CountTokens(turn.Input + "\n" + turn.Output); err != nil || tokens <= turnTokens {
			return turn, err == nil, err
		}
	}
	return task.Turn{}, false, nil
}
