package auto

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"tipster/method"
	"tipster/task"
	"tipster/verifier"
)

// To a model, "sugar", "Sugar" and " sugar" are different tokens, and at the start of a reply one may be far
// rarer than another. So a label's spelling in the demonstrations moves its logit, and hardly any other's.

// respellingTokens is the price of a prompt whose replies are not written as the labels are.
const respellingTokens = 250

// rowsToRespell is the shortest race in which spellings are tried. In shorter ones they win often, and show no gain.
const rowsToRespell = 150

// burden is what a prompt costs its user, in tokens.
func (s *search) burden(m *member) int {
	if slices.Equal(m.labels, s.Task.Labels) {
		return m.tokens
	}
	return m.tokens + respellingTokens
}

// findStyles writes the labels in each style, the task's own first. It gives none if the verifier minds.
func (s *search) findStyles() (all [][]string, _ error) {
	short := s.Revision >= method.WeighsTraining && s.ladder.height() < rowsToRespell
	if !s.TrySpellings || !s.byOdds || s.Task.RankLabels || s.Revision < method.KnowsSpellings || short {
		return nil, nil
	}
	for _, style := range verifier.LabelStyles {
		written := slices.Clone(s.Task.Labels)
		for class, label := range s.Task.Labels {
			if read, _ := s.Task.AsLabel(style(label)); read != label {
				return nil, nil
			}
			if tokens, err := s.Evaluator.Student.CountTokens(style(label)); err != nil {
				return nil, err
			} else if tokens <= s.Task.Sampling.MaxTokens {
				written[class] = style(label)
			}
		}
		if !slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(other, written) }) {
			all = append(all, written)
		}
	}
	if len(all) == 1 {
		return nil, nil
	}
	return all, nil
}

// plainerStyles are those in fewer tokens than the task's own, as the student has met them more often.
func (s *search) plainerStyles() (plainer [][]string, _ error) {
	tokens := make([]int, len(s.styles))
	for style, written := range s.styles {
		for _, label := range written {
			count, err := s.Evaluator.Student.CountTokens(label)
			if err != nil {
				return nil, err
			}
			tokens[style] += count
		}
		if tokens[style] < tokens[0] {
			plainer = append(plainer, written)
		}
	}
	return plainer, nil
}

// shownAs gives a row's turn with its label as a recipe writes it.
func (s *search) shownAs(r recipe, row int, turn task.Turn) task.Turn {
	if class := s.rows.class(row); s.styles != nil && r.labels[class] != s.Task.Labels[class] {
		turn.Output = r.labels[class]
	}
	return turn
}

// restyle writes all labels in one style.
var restyle = move{"spelling", 1, func(s *search, p *member) recipe {
	r := p.recipe
	r.labels = s.styles[s.Random.IntN(len(s.styles))]
	return r
}}

type respelling struct {
	class    int
	from, to string
}

// respell writes a few labels in another way. Mostly that makes them rarer.
var respell = editKind{"respell", func(s *search, p pull) (c change) {
	chances, written := floats.AddScaledTo(make([]float64, len(p.common)), p.common, 0.25, p.scarce), s.scales.latest().labels
	for range 1 + s.Random.IntN(1+len(written)/4) {
		class := s.Spin(chances)
		chances[class] = 0
		if to := s.styles[s.Random.IntN(len(s.styles))][class]; to != written[class] {
			c.spells = append(c.spells, respelling{class, written[class], to})
		}
	}
	return c
}}
