package lmtest

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"tipster/lm"
)

// Leaning is a student that learns from demonstrations as a small model does: with none it gives no
// label, and with some it leans towards "yes", and towards the labels of the latest.
type Leaning struct {
	Student
	// Sight is how far, in standard deviations, it sets a row towards its label under a request.
	Sight func(request []lm.Message) float64
}

var rowOfTask = regexp.MustCompile(`\w+ \d+ (yes|no)`)

// odds is the log-odds of "yes".
func (l *Leaning) odds(input lm.Input) (odds float64, answers bool) {
	const lean, pull, fade = 3, 1.2, 0.85
	for _, message := range input.Messages {
		if message.Role == lm.Assistant {
			odds, answers = fade*odds+pull*sign(message.Content), true
		}
	}
	row := rowOfTask.FindString(input.Messages[len(input.Messages)-1].Content)
	return lean + odds + l.Sight(input.Messages)*sign(row) + distuv.UnitNormal.Quantile(uniform(row)) + 0.1*uniform(fmt.Sprint(input.Messages)), answers
}

func sign(text string) float64 {
	if strings.HasSuffix(text, labels[0]) {
		return 1
	}
	return -1
}

// Generate replies with the likelier label.
func (l *Leaning) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	replies, err := l.Student.Generate(ctx, requests)
	for i := range replies {
		switch odds, answers := l.odds(requests[i].Input); {
		case !answers:
			replies[i].Text = "Well"
		case odds > 0:
			replies[i].Text = labels[0]
		default:
			replies[i].Text = labels[1]
		}
	}
	return replies, err
}

// Score gives all its probability to the labels as they are spelled.
func (l *Leaning) Score(ctx context.Context, questions []lm.Question, temperature float64) ([][]float64, error) {
	probabilities, err := l.Student.Score(ctx, questions, temperature)
	for i := range probabilities {
		odds, answers := l.odds(questions[i].Input)
		for j, answer := range questions[i].Answers {
			if probabilities[i][j] = 0; answers && slices.Contains(labels, answer) {
				probabilities[i][j] = 1 / (1 + math.Exp(-sign(answer)*odds/temperature))
			}
		}
	}
	return probabilities, err
}
