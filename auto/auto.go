// Package auto is the default method. Demonstration search, reflection and teacher RL each propose
// changes to the best prompt so far, and share the budget by what they have gained. On a label task
// it first seeks a prompt that tells the labels apart, and then takes away its bias among them.
package auto

import (
	"context"
	"slices"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/method"
	"tipster/rlloop"
	mutation "tipster/search"
)

// Auto yields one fixed prompt.
var Auto = method.Method{
	Teacher: true, Mutator: true, Mixes: true,
	Cost: func(s method.Settings) method.Cost {
		firstRung := s.AutoPrompts * s.AutoRows * s.Samples
		return method.Cost{Calls: 2 * firstRung, Usual: 5 * firstRung}
	},
	Start: start,
}

type search struct {
	*method.Env
	rows    rows
	room    room
	byOdds  bool // prompts are judged by the odds of every label, as if their bias were gone
	lens    lens
	styles  [][]string // the labels in each; nil if they are written only as the task does
	ladder  ladder
	sources sources
	teacher *rlloop.Coach // nil if it is not used, as is the mutator
	mutator *mutation.Reflector
	scales  *scales // nil before the first calibration

	members []*member // the first is the base prompt
	seen    map[string]bool
}

func start(ctx context.Context, env *method.Env) (method.Search, error) {
	s := &search{Env: env, rows: newRows(env), seen: map[string]bool{}}
	if err := s.findRoom(ctx); err != nil {
		return nil, err
	}
	s.byOdds = s.Calibrate && s.Exact() && s.Evaluator.Greedy() && len(s.Task.Labels) > 1 && s.room.shots >= fewestToCalibrate
	s.lens = s.newLens()
	s.ladder.rungs = s.planRungs()
	var err error
	if s.styles, err = s.findStyles(); err != nil {
		return nil, err
	}
	s.sources = s.newSources()
	_, err = s.adopt(nil, "", s.bare())
	return s, err
}

func (s *search) base() *member { return s.members[0] }

// Step has one source propose some prompts, and races them against the leader.
func (s *search) Step(ctx context.Context, event *zerolog.Event) (summary method.Summary, err error) {
	progress := s.Progress()
	if progress < s.sources.progress {
		if err := s.heighten(); err != nil {
			return summary, err
		}
	}
	s.sources.charge(progress)
	var tried []*member
	switch {
	case len(s.sources.list) == 0:
		return summary, method.ErrDone
	case s.ladder.leader == nil:
		tried, err = s.open(ctx, event)
	case s.wantsCalibration(progress):
		event.Str("source", "calibration")
		tried, err = s.calibrate(ctx)
	default:
		tried, err = s.explore(ctx, event)
	}
	if err != nil {
		return summary, err
	}
	best := s.ladder.leader
	if s.scales != nil && s.scales.from == best {
		best = s.scales.latest()
	}
	event.Int("tried", len(tried)).Str("best", best.prompt.ID()).Str("best_move", best.move).Float64("best_loss", best.plainLoss).
		Float64("best_score", best.score).Int("best_shots", len(best.shots)).Int("best_tokens", best.tokens)
	if len(tried) == 0 {
		tried = []*member{best}
	}
	for _, m := range tried {
		summary.Reward, summary.Score = summary.Reward-m.plainLoss/float64(len(tried)), summary.Score+m.score/float64(len(tried))
	}
	return summary, nil
}

// open measures the base prompt, and one set of demonstrations in each layout.
func (s *search) open(ctx context.Context, event *zerolog.Event) ([]*member, error) {
	if s.room.shots == 0 {
		s.ladder.leader = s.base()
		return s.explore(ctx, event)
	}
	event.Str("source", "demonstrations")
	seeds, err := s.sow()
	if err != nil {
		return nil, err
	}
	if !s.byOdds {
		s.ladder.leader = s.base()
	} else if err := s.reply(ctx, s.base(), s.ladder.middle()); err != nil { // Odds would not see it run on after a label
		return nil, err
	}
	from := 0
	if s.faint() { // the kind of set that wins here is the one that the search goes on with
		from = max(0, min(1, len(s.ladder.rungs)-2))
	}
	_, err = s.race(ctx, seeds, from)
	return seeds, err
}

// sow adopts the seeds, and gives up on odds if too few demonstrations fit for them.
func (s *search) sow() ([]*member, error) {
	recipes, err := s.seeds()
	if err != nil {
		return nil, err
	}
	seeds, err := s.adopt(s.base(), "seed", recipes...)
	if len(seeds) > 0 || err != nil || !s.byOdds {
		return seeds, err
	}
	s.byOdds, s.styles = false, nil
	return s.adopt(s.base(), "seed", recipes...)
}

func (s *search) explore(ctx context.Context, event *zerolog.Event) ([]*member, error) {
	if err := s.handBack(ctx); err != nil {
		return nil, err
	}
	source := s.sources.next()
	tried, err := source.propose(ctx, event.Str("source", source.name))
	if err != nil {
		return nil, err
	}
	gain, err := s.race(ctx, tried, 0)
	source.paid += gain
	return tried, err
}

// Finish leaves validation something to choose from, if no step was taken.
func (s *search) Finish(ctx context.Context) (err error) {
	switch {
	case len(s.members) > 1 || len(s.sources.list) == 0:
	case s.room.shots > 0:
		_, err = s.sow()
	default:
		err = s.draft(ctx)
	}
	if err == nil && s.teacher != nil {
		err = s.teacher.Finish(ctx)
	}
	return err
}

// Candidates implements method.Search.
func (s *search) Candidates() []eval.Candidate {
	candidates := make([]eval.Candidate, 0, len(s.members))
	best := slices.MaxFunc(s.members, byEvidence)
	for _, m := range s.members[1:] {
		c := eval.Candidate{Policy: m.prompt, Parent: m.parent.prompt.ID(), Step: m.step, Score: m.score, Rows: m.rows}
		c.Evidence, c.Barred, c.Signal = m.evidence(), s.trailsBase(m), max(0, m.agreement-agreementOfSearch)
		c.Lag = s.lag(m, best)
		candidates = append(candidates, c)
	}
	return candidates
}
