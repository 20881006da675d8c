package eval

import (
	"slices"

	"tipster/task"
	"tipster/verifier"
)

// spellings are ways to write the labels, with the label of each.
type spellings struct {
	answers []string
	owners  []int
}

func (s *spellings) add(answer string, owner int) {
	if !slices.Contains(s.answers, answer) {
		s.answers, s.owners = append(s.answers, answer), append(s.owners, owner)
	}
}

// extend adds to a row's right replies these spellings of any label among them.
func (s spellings) extend(right, labels []string) []string {
	for i, answer := range s.answers {
		if slices.Contains(right, labels[s.owners[i]]) && !slices.Contains(right, answer) {
			right = append(slices.Clip(right), answer)
		}
	}
	return right
}

// spell lists the wanted spellings of every label.
func (e *Evaluator) spell(known verifier.Enumerable, wanted func(string) bool) (s spellings) {
	for i, label := range e.Task.Labels {
		for _, answer := range known.Answers(verifier.Case{Target: label}) {
			if wanted(answer) {
				s.answers, s.owners = append(s.answers, answer), append(s.owners, i)
			}
		}
	}
	return s
}

// taught gives for each prompt the usual spellings, and those that it teaches.
func (e *Evaluator) taught(usual spellings, prompts []task.Prompt) []spellings {
	all := make([]spellings, len(prompts))
	for i, prompt := range prompts {
		if i > 0 && slices.Equal(prompt.Demonstrations, prompts[i-1].Demonstrations) {
			all[i] = all[i-1]
		} else {
			all[i] = e.withShown(usual, prompt.Demonstrations)
		}
	}
	return all
}

// withShown adds each label as it is shown. One that is not shown may be written in the style of any that is.
func (e *Evaluator) withShown(usual spellings, turns []task.Turn) spellings {
	s, labels := spellings{slices.Clip(usual.answers), slices.Clip(usual.owners)}, e.Task.Labels
	shown, used := make([]bool, len(labels)), make([]bool, len(verifier.LabelStyles))
	for _, turn := range turns {
		label, isLabel := e.Task.AsLabel(turn.Output)
		style := slices.IndexFunc(verifier.LabelStyles, func(write func(string) string) bool { return write(label) == turn.Output })
		if owner := slices.Index(labels, label); isLabel && owner >= 0 && style >= 0 {
			shown[owner], used[style] = true, true
			s.add(turn.Output, owner)
		}
	}
	for owner, label := range labels {
		for style, write := range verifier.LabelStyles {
			if style > 0 && used[style] && !shown[owner] {
				s.add(write(label), owner)
			}
		}
	}
	return s
}
