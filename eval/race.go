package eval

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/stat"

	"tipster/task"
)

// Candidate is a prompt that a method puts forward, with what training showed of it.
type Candidate struct {
	Prompt   task.Prompt
	Step     int     // when it was first written
	Score    float64 // its mean score, or probability of being right, on the training rows it met
	Rows     int     // how many those were
	Evidence float64 // the method's estimate of its worth; only the order matters
}

// RaceRules size a race.
type RaceRules struct {
	Finalists int        // the most rivals that may enter
	FirstRows int        // the fewest rows on which a rival may be dropped
	Calls     func() int // the student calls still to spend; asked before each round
}

// Entrant is a prompt's record in a race.
type Entrant struct {
	Prompt task.Prompt
	Scores []float64 // on a prefix of the validation split
}

// Score is the entrant's mean over the rows that it ran on.
func (e *Entrant) Score() float64 { return stat.Mean(e.Scores, nil) }

// Standings is how a race ended. Winner is Base or one of Rivals.
type Standings struct {
	Base   *Entrant
	Rivals []*Entrant
	Winner *Entrant
}

// rowsToBeatBase is the fewest rows on which the base prompt may leave a race. The leader is the
// best of many, so on fewer its lead is often luck.
const rowsToBeatBase = 30

// Race picks a prompt on the validation split by successive halving: each round adds rows, and drops
// the worse half of the rivals. Rivals come best first; that order decides who enters, and breaks
// ties. The base prompt runs until it is beaten beyond doubt, and wins a tie.
func (e *Evaluator) Race(ctx context.Context, rivals []task.Prompt, rules RaceRules) (Standings, error) {
	examples := e.Task.Validation
	base := &Entrant{Prompt: e.Base()}
	result := Standings{Base: base, Winner: base}
	for _, prompt := range rivals[:rules.entrants(len(rivals), len(examples))] {
		result.Rivals = append(result.Rivals, &Entrant{Prompt: prompt})
	}
	if len(result.Rivals) == 0 {
		return result, nil
	}

	field, rows, baseRuns := slices.Clone(result.Rivals), 0, true
	for {
		runners := field
		if baseRuns {
			runners = append([]*Entrant{base}, field...)
		}
		rows += max(1, nextRows(rules.Calls(), len(runners), rounds(len(field)), len(examples)-rows))
		if err := e.advance(ctx, runners, examples[:rows]); err != nil {
			return result, err
		}
		slices.SortFunc(field, func(a, b *Entrant) int {
			return cmp.Or(cmp.Compare(b.Score(), a.Score()), slices.Index(result.Rivals, a)-slices.Index(result.Rivals, b))
		})
		if len(field) <= 2 || rows == len(examples) {
			break
		}
		if baseRuns && rows >= rowsToBeatBase && Gain(examples[:rows], base.Scores, field[0].Scores).CI[0] > 0 {
			baseRuns = false
		}
		field = field[:(len(field)+1)/2]
	}
	if !baseRuns || field[0].Score() > base.Score() {
		result.Winner = field[0]
	}
	return result, nil
}

func (e *Evaluator) advance(ctx context.Context, runners []*Entrant, examples []task.Example) error {
	prompts := make([]task.Prompt, len(runners))
	for i, runner := range runners {
		prompts[i] = runner.Prompt
	}
	scores, err := e.Score(ctx, prompts, examples)
	if err != nil {
		return err
	}
	for i, runner := range runners {
		runner.Scores = scores[i]
	}
	return nil
}

// entrants is the largest field whose first round is long enough.
func (r RaceRules) entrants(rivals, rows int) int {
	n, calls := min(rivals, r.Finalists), r.Calls()
	for n > 1 && nextRows(calls, n+1, rounds(n), rows) < min(r.FirstRows, rows) {
		n--
	}
	return n
}

// rounds counts the halvings from a field to its winner.
func rounds(field int) int { return max(1, bits.Len(uint(field-1))) }

// nextRows spreads calls evenly over the rounds to come, unless they pay for every row at once.
func nextRows(calls, runners, rounds, rowsLeft int) int {
	if calls >= runners*rowsLeft {
		return rowsLeft
	}
	return calls / rounds / runners
}
