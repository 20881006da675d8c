package rlloop

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"tipster/lm"
	"tipster/lm/draft"
	"tipster/method"
	"tipster/task"
)

// inventingShots are defaults for a teacher that writes demonstrations. Its replies are long, so it
// writes fewer and more careful ones, and more of the time goes on telling the good sets apart.
const inventingShots = `
	group_size = 8
	batch_size = 16
	rematches = 4
	finalists = 4
	tip_temperature = 0.7
	tip_top_k = 50
	tip_top_p = 0.9
	learning_rate = 3e-4`

// The teacher sees a few real rows, so that it knows what the inputs are like.
const (
	fewestShown, mostShown = 2, 6
	shownCharacters        = 240
)

// shotRequest asks the teacher to invent demonstrations. On a label task it is told the label of
// each and writes only the input, so the labels are balanced; otherwise it writes both sides.
type shotRequest struct {
	draft.Script
	labels []string
	shown  []string // the real inputs, as they were quoted
}

// shotRequests makes count requests for so many demonstrations each. They share one question.
func (t *trainer) shotRequests(count, shots int, noise lm.Noise) []shotRequest {
	random := rand.New(rand.NewPCG(noise.Seed+noise.Sample, noise.Example))
	labels := t.Task.Labels
	shown := method.NewBatches(t.Pool, len(labels) > 0, random.Uint64()).Next(min(max(len(labels), fewestShown), mostShown))
	question := draft.Ask(shotQuestion(t.Task, shown, shots))

	quoted := make([]string, len(shown))
	for i, e := range shown {
		quoted[i] = draft.Excerpt(e.Input, shownCharacters)
	}
	requests := make([]shotRequest, count)
	for i := range requests {
		r := &requests[i]
		r.Messages, r.labels, r.shown = question, balanced(labels, shots, random), quoted
		for shot := range shots {
			leads := []string{"\n\nInput:", "\nOutput:"}
			if len(labels) > 0 {
				leads = []string{fmt.Sprintf("\nLabel: %s\nText:", r.labels[shot])}
			}
			for _, lead := range leads {
				r.Parts = append(r.Parts, draft.Part{Lead: lead, Stops: []string{"\n"}, Tokens: t.ShotTokens})
			}
		}
		r.Parts[0].Lead = strings.TrimSpace(r.Parts[0].Lead)
	}
	return requests
}

func shotQuestion(t *task.Task, shown []task.Example, shots int) string {
	var question strings.Builder
	fmt.Fprintf(&question, "An AI assistant has this job: %s\n\nHere are real examples.\n", t.BasePrompt)
	for _, e := range shown {
		if input := draft.Excerpt(e.Input, shownCharacters); len(t.Labels) > 0 {
			fmt.Fprintf(&question, "Label: %s\nText: %s\n", e.Target, input)
		} else {
			fmt.Fprintf(&question, "Input: %s\nOutput: %s\n\n", input, draft.Excerpt(e.Target, shownCharacters))
		}
	}
	fmt.Fprintf(&question, "\nWrite %d new examples in the same style, each short, clear and different from the others.", shots)
	return question.String()
}

// balanced gives count labels in random order, each as often as any other, to within one.
func balanced(labels []string, count int, random *rand.Rand) (dealt []string) {
	for len(labels) > 0 && len(dealt) < count {
		round := slices.Clone(labels)
		random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		dealt = append(dealt, round[:min(len(round), count-len(dealt))]...)
	}
	random.Shuffle(len(dealt), func(i, j int) { dealt[i], dealt[j] = dealt[j], dealt[i] })
	return dealt
}

// turns keeps the demonstrations that are whole, and copy neither a real input nor each other.
func (r shotRequest) turns(d draft.Draft) (turns []task.Turn) {
	for shot, texts := 0, d.Texts; len(texts) > 0; shot++ {
		var input, output draft.Text
		if len(r.labels) > 0 {
			input, output, texts = texts[0], draft.Text{Text: r.labels[shot]}, texts[1:]
		} else {
			input, output, texts = texts[0], texts[1], texts[2:]
		}
		repeated := slices.ContainsFunc(turns, func(turn task.Turn) bool { return turn.Input == input.Text })
		if input.Whole() && output.Whole() && !repeated && !slices.Contains(r.shown, input.Text) {
			turns = append(turns, task.Turn{Input: input.Text, Output: output.Text})
		}
	}
	return turns
}
