package search

import (
	"slices"

	"tipster/method"
	"tipster/task"
)

// The most demonstrations in a prompt, unless shots is set.
const labelShots, textShots = 8, 3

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
		turn, known, err := p.TurnOf(row)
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
