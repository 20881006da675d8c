package auto

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"

	"tipster/task"
	"tipster/verifier"
)

// To a model, "sugar", "Sugar" and " sugar" are different tokens, and at the start of a reply one may be far
// rarer than another. So a label's spelling in the demonstrations moves its logit, and hardly any other's.

// respellingTokens is what it counts for that replies are not written as the labels are.
const respellingTokens = 250

var styles = []func(label string) string{
	func(label string) string { return label },
	func(label string) string { return " " + label },
	strings.ToLower,
	func(label string) string {
		first, size := utf8.DecodeRuneInString(label)
		return string(unicode.ToUpper(first)) + strings.ToLower(label[size:])
	},
	strings.ToUpper,
}

// findSpellings writes the labels in each style. It gives none if the verifier minds.
func (s *search) findSpellings() (all [][]string) {
	if !s.TrySpellings || !s.byOdds || s.Task.RankLabels || s.Revision < 2 {
		return nil
	}
	for _, style := range styles {
		var spelled []string
		for _, label := range s.Task.Labels {
			if verdict, err := s.Task.Verifier.Verify(verifier.Case{Target: label}, style(label)); err != nil || verdict.Label != label {
				return nil
			}
			spelled = append(spelled, style(label))
		}
		if !slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(other, spelled) }) {
			all = append(all, spelled)
		}
	}
	return all
}

// plainerSpellings are those in fewer tokens than the task's own, as the student has met them more often.
func (s *search) plainerSpellings() (plainer [][]string, _ error) {
	tokens := make([]int, len(s.spellings))
	for style, spelled := range s.spellings {
		for _, label := range spelled {
			count, err := s.Evaluator.Student.CountTokens(label)
			if err != nil {
				return nil, err
			}
			tokens[style] += count
		}
		if tokens[style] < tokens[0] {
			plainer = append(plainer, spelled)
		}
	}
	return plainer, nil
}

func (s *search) respells(r recipe) bool { return !slices.Equal(r.spelled, s.Task.Labels) }

// respell leaves a worked solution as it is.
func (r recipe) respell(turn task.Turn, class int) task.Turn {
	if len(r.spelled) > 0 && verifier.LabelKey(turn.Output) == verifier.LabelKey(r.spelled[class]) {
		turn.Output = r.spelled[class]
	}
	return turn
}

// restyle writes all labels in one style.
var restyle = move{"spelling", 1, func(s *search, p *member) recipe {
	r := p.recipe
	r.spelled = s.spellings[s.Random.IntN(len(s.spellings))]
	return r
}}

type respelling struct {
	class    int
	from, to string
}

// respell writes a few labels in another way. Mostly that makes them rarer.
var respell = editKind{"respell", func(s *search, p pull) (c change) {
	chances, spelled := floats.AddScaledTo(make([]float64, len(p.common)), p.common, 0.25, p.scarce), s.scales.latest().spelled
	for range 1 + s.Random.IntN(1+len(spelled)/4) {
		class := s.Spin(chances)
		chances[class] = 0
		if to := s.spellings[s.Random.IntN(len(s.spellings))][class]; to != spelled[class] {
			c.spells = append(c.spells, respelling{class, spelled[class], to})
		}
	}
	return c
}}
