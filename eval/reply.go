package eval

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"

	"tipster/lm"
	"tipster/task"
	"tipster/verifier"
)

var errNoRanking = errors.New("rank_labels needs the probability of each label, which an endpoint does not give; set rank_labels=false, or use a local student")

// Request is what the student is sent for one sample of an example.
func (e *Evaluator) Request(prompt task.Prompt, example task.Example, sample uint64) lm.Request {
	return lm.Request{
		Input:    e.Task.Input(prompt, example.Input),
		Sampling: e.Task.Sampling,
		Noise:    lm.Noise{Seed: e.Seed, Example: example.ID, Sample: sample},
		Settled:  e.Task.Verifier.Settled,
	}
}

// WholeRequests are those that a run scores, each row under its prompt, but that a reply which is no
// label may go on past its first token.
func (e *Evaluator) WholeRequests(prompts []task.Prompt, rows []task.Example) []lm.Request {
	requests := make([]lm.Request, len(rows))
	for i, row := range rows {
		if requests[i] = e.Request(prompts[i], row, 0); len(e.Task.Labels) > 0 {
			requests[i].Settled = nil
		}
	}
	return requests
}

// NameRow turns the refusal of a request, of which each row has one, into that row's error.
func NameRow(rows []task.Example, err error) error {
	if fault, refused := errors.AsType[*lm.RequestError](err); refused {
		return RowError(rows[fault.Index], fault.Err)
	}
	return err
}

// Reply has the student answer each row under its prompt, for a reader: a reply is whole, and a label is
// spelled as the task spells it. Nothing is judged, charged or remembered.
func (e *Evaluator) Reply(ctx context.Context, prompts []task.Prompt, rows []task.Example) ([]lm.Reply, error) {
	replies, err := e.reply(ctx, prompts[:len(rows)], e.WholeRequests(prompts, rows))
	for i := range replies {
		replies[i].Text, _ = e.Task.AsLabel(replies[i].Text)
	}
	return replies, NameRow(rows, err)
}

// reply is by writing, or by the likeliest label, as the task says.
func (e *Evaluator) reply(ctx context.Context, prompts []task.Prompt, requests []lm.Request) ([]lm.Reply, error) {
	labels, enumerable := e.Task.Verifier.(verifier.Enumerable)
	if !e.Task.RankLabels || !enumerable {
		return e.Student.Generate(ctx, requests)
	}
	scorer, ok := e.Student.(lm.Scorer)
	if !ok {
		return nil, errNoRanking
	}
	taught := e.taught(e.spell(labels, func(string) bool { return true }), prompts)
	questions := make([]lm.Question, len(requests))
	for i, request := range requests {
		questions[i] = lm.Question{Input: request.Input, Answers: taught[i].answers}
	}
	probabilities, err := scorer.Score(ctx, questions, 1)
	if err != nil {
		return nil, err
	}
	replies := make([]lm.Reply, len(requests))
	for i, ofAnswers := range probabilities {
		ofLabels := make([]float64, len(e.Task.Labels))
		for j, p := range ofAnswers {
			ofLabels[taught[i].owners[j]] += p
		}
		replies[i] = lm.Reply{Text: e.Task.Labels[floats.MaxIdx(ofLabels)], Finish: lm.Stop}
	}
	return replies, nil
}
