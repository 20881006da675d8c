package search

import (
	"slices"

	"tipster/method"
	"tipster/task"
)

const (
	// The most demonstrations in a prompt, unless shots is set.
	labelShots, textShots = 8, 3
	// turnTokens keeps out a demonstration that would slow every call.
	turnTokens = 512
)

func reflectShots(env *method.Env) int {
	if len(env.Task.Labels) > 0 {
		return env.ShotsOr(labelShots)
	}
	return env.ShotsOr(textShots)
}

// demonstrate gives the parent a row that it failed, as a turn. While there is room, other rows come
// with it, as a lone demonstration draws every reply to its own. Then it takes another's place.
func (p *population) demonstrate(parent *member) (r rewrite, ok bool) {
	rows := []task.Example{parent.failures[p.Random.IntN(len(parent.failures))].row}
	if room := p.shots - len(parent.turns); room > 1 {
		rows = append(rows, p.batches.Next(1+p.Random.IntN(room-1))...)
	}
	child := member{rewrite: rewrite{parent, parent.text, slices.Clone(parent.turns)}}
	for _, row := range rows {
		turn, known := p.turnOf(row)
		if !known || child.shows(row) {
			continue
		}
		if ok = true; len(child.turns) < p.shots {
			child.turns = slices.Insert(child.turns, p.Random.IntN(len(child.turns)+1), turn)
		} else {
			child.turns[p.Random.IntN(len(child.turns))] = turn
		}
	}
	return child.rewrite, ok
}

// turnOf shows the working, where the task knows it and it is not too long.
func (p *population) turnOf(row task.Example) (task.Turn, bool) {
	for _, reasoning := range []bool{true, false} {
		if turn, ok := p.Task.Demonstration(row, reasoning); ok {
			if tokens, err := p.Evaluator.Student.CountTokens(turn.Input + "\n" + turn.Output); err == nil && tokens <= turnTokens {
				return turn, true
			}
		}
	}
	return task.Turn{}, false
}
