package auto

import (
	"context"
	"slices"

	"github.com/rs/zerolog"
	"gonum.org/v1/gonum/floats"
)

// firstShots is the size of a set to start from.
func (s *search) firstShots() int {
	const ofLabels, ofText = 8, 12
	if labels := len(s.Task.Labels); labels > 0 {
		return min(s.room.shots, max(ofLabels, 2*labels))
	}
	return min(ofText, (s.room.shots+1)/2)
}

// seeds are one set in each layout. Labels get a larger set and plainer spellings too, and free text a bold one in each layout.
func (s *search) seeds() (recipes []recipe, _ error) {
	plain := s.bare()
	plain.shots = s.draw(plain, s.firstShots(), s.evenly())
	sets := []recipe{plain}
	if len(s.Task.Labels) == 0 {
		bold := recipe{instruction: s.Task.BasePrompt, bold: true}
		sets = append(sets, bold.with(s.draw(bold, s.firstShots(), s.evenly())))
	} else {
		recipes = append(recipes, plain.with(s.scatter(plain.shots, s.draw(plain, 2*len(plain.shots), s.evenly()))))
	}
	for _, r := range sets {
		for _, r.layout = range s.layouts()[:min(len(s.layouts()), firstLayouts)] {
			recipes = append(recipes, r)
		}
	}
	plainer, err := s.plainerStyles()
	for _, plain.labels = range plainer {
		recipes = append(recipes, plain)
	}
	return recipes, err
}

// A move makes another recipe of a parent's.
type move struct {
	name   string
	chance float64
	make   func(s *search, parent *member) recipe
}

var moves = []move{
	{"redraw", 3, func(s *search, p *member) recipe {
		size := max(s.firstShots(), len(p.shots)) * (2 + s.Random.IntN(5)) / 4
		r := p.with(nil)
		r.bold = len(s.Task.Labels) == 0 && r.bold != (s.Random.IntN(4) == 0)
		return r.with(s.draw(r, max(1, size), s.evenly()))
	}},
	{"reorder", 2, func(s *search, p *member) recipe { return p.with(s.scatter(nil, p.shots)) }},
	{"new end", 2, func(s *search, p *member) recipe {
		kept := p.shots[:len(p.shots)*2/3]
		return p.with(slices.Concat(kept, s.draw(p.recipe, max(1, len(p.shots)-len(kept)), s.evenly())))
	}},
	{"new start", 1, func(s *search, p *member) recipe {
		kept := p.shots[len(p.shots)/2:]
		return p.with(slices.Concat(s.draw(p.recipe, max(1, len(p.shots)/2+s.Random.IntN(3)), s.evenly()), kept))
	}},
	{"grow", 3, func(s *search, p *member) recipe {
		chances := s.evenly()
		floats.AddScaled(chances, 2, s.wanting(p))
		return p.with(s.scatter(p.shots, s.draw(p.recipe, 1+len(p.shots)/4+s.Random.IntN(1+len(p.shots)/2), chances)))
	}},
	{"shrink", 1, func(s *search, p *member) recipe {
		return p.with(slices.DeleteFunc(slices.Clone(p.shots), func(int) bool { return s.Random.IntN(4) == 0 }))
	}},
	{"layout", 1, func(s *search, p *member) recipe {
		r, layouts := p.recipe, s.layouts()
		r.layout = layouts[s.Random.IntN(len(layouts))]
		return r
	}},
}

// vary is demonstration search: it proposes a step's worth of moves.
func (s *search) vary(context.Context, *zerolog.Event) (children []*member, _ error) {
	moves := moves
	if s.styles != nil {
		moves = append(slices.Clip(moves), restyle)
	}
	chances := make([]float64, len(moves))
	for i, m := range moves {
		chances[i] = m.chance
	}
	for try := 0; len(children) < s.AutoPrompts && try < 4*s.AutoPrompts; try++ {
		parent, m := s.parent(), moves[s.Spin(chances)]
		child, err := s.adopt(parent, m.name, m.make(s, parent))
		if err != nil {
			return nil, err
		}
		children = append(children, child...)
	}
	return children, nil
}
