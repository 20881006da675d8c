package eval

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"tipster/task"
)

// Candidate is a policy that a method puts forward, with what training showed of it.
type Candidate struct {
	Policy   task.Policy
	Parent   string  // the ID of the policy that it was made from, if any
	Step     int     // when it was first written
	Score    float64 // its mean score, or probability of being right, on the training rows it met
	Rows     int     // how many those were
	Evidence float64 // the method's estimate of its worth; only the order matters
	// Barred keeps it out of validation, as training has shown that it must not be deployed.
	Barred bool
	// Signal is the Agreement of its training replies, less what the search for it could explain.
	Signal float64
	// Lag is how far training has put it behind the best, in rows right. Validation must make that up.
	Lag float64
}

// RaceRules size a race.
type RaceRules struct {
	Finalists int        // the most rivals that may enter
	FirstRows int        // the fewest rows on which a rival may be dropped
	Calls     func() int // the student calls still to spend; asked before each round
	Shorter   bool       // of two rivals with one score, the one of fewer tokens goes first
	Lags      []float64  // of the rivals, if they have any
}

// Entrant is a policy's record in a race.
type Entrant struct {
	Policy task.Policy
	Sheet  Sheet   // on a prefix of the validation split
	Score  float64 // the task's metric on that
	Tokens int     // of a fixed prompt
	lag    float64
}

// Standings is how a race ended. Winner is Base or one of Rivals.
type Standings struct {
	Base   *Entrant
	Rivals []*Entrant
	Winner *Entrant
}

// Enter gives the standings before any row is run, in which the base prompt leads.
func (e *Evaluator) Enter(rivals []task.Policy) (_ Standings, err error) {
	var entrants []*Entrant
	for _, policy := range append([]task.Policy{e.Base()}, rivals...) {
		entrant := &Entrant{Policy: policy}
		if prompt, fixed := policy.(task.Prompt); fixed {
			if entrant.Tokens, err = e.PromptTokens(prompt); err != nil {
				return Standings{}, err
			}
		}
		entrants = append(entrants, entrant)
	}
	return Standings{Base: entrants[0], Rivals: entrants[1:], Winner: entrants[0]}, nil
}

// rowsToBeatBase is the fewest rows on which the base prompt may leave a race. The leader is the
// best of many, so on fewer its lead is often luck.
const rowsToBeatBase = 30

// Race picks a policy on the validation split by successive halving: each round adds rows, and drops
// the worse half of the rivals. Rivals come best first; that order decides who enters, and breaks
// the ties that the rules leave. The base prompt runs until it is beaten beyond doubt, and wins a tie.
func (e *Evaluator) Race(ctx context.Context, rivals []task.Policy, rules RaceRules) (Standings, error) {
	examples := e.Task.Validation
	result, err := e.Enter(rivals[:rules.entrants(len(rivals), len(examples))])
	if err != nil || len(result.Rivals) == 0 {
		return result, err
	}
	base := result.Base
	for i, lag := range rules.Lags[:min(len(rules.Lags), len(result.Rivals))] {
		result.Rivals[i].lag = lag
	}

	field, rows, baseRuns := slices.Clone(result.Rivals), 0, true
	if e.Budget.Timed() && slices.ContainsFunc(field, varies) {
		rows = min(rowsToTime, len(examples))
		if err := e.Advance(ctx, append([]*Entrant{base}, field...), examples[:rows]); err != nil {
			return result, err
		}
	}
	for {
		runners := field
		if baseRuns {
			runners = append([]*Entrant{base}, field...)
		}
		rows = min(len(examples), rows+max(1, nextRows(rules.Calls(), len(runners), rounds(len(field)), len(examples)-rows)))
		if err := e.Advance(ctx, runners, examples[:rows]); err != nil {
			return result, err
		}
		rules.sort(field, result, baseRuns)
		if len(field) <= 2 || rows == len(examples) {
			break
		}
		field = field[:(len(field)+1)/2]
		// One with less lag could yet win with a lower score than the leader's.
		leastLag := !slices.ContainsFunc(field, func(rival *Entrant) bool { return rival.lag < field[0].lag })
		if baseRuns && leastLag && rows >= rowsToBeatBase && field[0].Sheet.GainOver(base.Sheet, e.Task.Metric).CI[0] > 0 {
			baseRuns = false
		}
	}
	if !baseRuns || field[0].Score > base.Score {
		result.Winner = field[0]
	}
	return result, nil
}

// sort orders a field that has run on the same rows. No lag puts a rival that beats the base prompt behind one that does not.
func (r RaceRules) sort(field []*Entrant, s Standings, baseRuns bool) {
	slices.SortFunc(field, func(a, b *Entrant) int {
		if baseRuns && (a.Score > s.Base.Score) != (b.Score > s.Base.Score) {
			return cmp.Compare(b.Score, a.Score)
		}
		longer := 0
		if r.Shorter && !varies(a) && !varies(b) {
			longer = a.Tokens - b.Tokens
		}
		return cmp.Or(cmp.Compare(0, a.leadOver(b)), longer, slices.Index(s.Rivals, a)-slices.Index(s.Rivals, b))
	})
}

// leadOver rests the more on training, the fewer rows the two have run on.
func (e *Entrant) leadOver(other *Entrant) float64 {
	const rounding = 1e-9 // must not part two that a lag makes level
	lead := e.Score - other.Score - (e.lag-other.lag)/float64(e.Sheet.Rows())
	if e.lag != other.lag && math.Abs(lead) < rounding {
		return 0
	}
	return lead
}

// rowsToTime show the speed of a policy whose prompt varies, which may be many times the base prompt's.
const rowsToTime = 4

func varies(entrant *Entrant) bool {
	_, fixed := entrant.Policy.(task.Prompt)
	return !fixed
}

// Advance brings runners that have all run on the same prefix of examples to its end.
func (e *Evaluator) Advance(ctx context.Context, runners []*Entrant, examples []task.Example) error {
	trials := make([]Trial, len(runners))
	for i, runner := range runners {
		trials[i] = Trial{runner.Policy, examples[runner.Sheet.Rows():]}
	}
	sheets, err := e.Score(ctx, trials)
	if err != nil {
		return err
	}
	for i, runner := range runners {
		runner.Sheet = runner.Sheet.Join(sheets[i])
		runner.Score = runner.Sheet.Value(e.Task.Metric)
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
