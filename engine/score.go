package engine

import (
	"context"
	"math"
	"slices"

	"tipster/engine/paging"
	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/lm"
)

// Score implements lm.Scorer.
func (m *Model) Score(ctx context.Context, questions []lm.Question, temperature float64) ([][]float64, error) {
	if err := lm.CheckTemperature(temperature); err != nil {
		return nil, err
	}
	probabilities := make([][]float64, len(questions))
	var jobs []scheduler.Job
	promptTokens, ends := 0, m.tokenizer.EndTokens()
	for i, q := range questions {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		prompt, answers, err := m.encodeQuestion(q)
		if err != nil {
			return nil, &lm.RequestError{Index: i, Err: err}
		}
		probabilities[i], promptTokens = make([]float64, len(answers)), promptTokens+len(prompt)
		var told []int
		if q.Begun {
			told = tokensToTell(answers)
		}
		for j, answer := range answers {
			probabilities[i][j] = 1
			f := &follower{rest: answer, ends: ends, floor: q.Floor, probability: &probabilities[i][j]}
			if q.Begun && told[j] <= len(answer) {
				f.rest, f.ends = answer[:told[j]-1], answer[told[j]-1:told[j]]
			}
			jobs = append(jobs, scheduler.Job{Prompt: prompt, MaxTokens: len(answer) + 1, Chooser: f})
		}
	}
	if err := m.run(ctx, jobs, graphRunner{temperature: temperature}); err != nil {
		return nil, err
	}
	m.promptTokens.Add(int64(promptTokens))
	return probabilities, nil
}

func (r *resident) encodeQuestion(q lm.Question) (prompt []int32, answers [][]int32, err error) {
	longest := 0
	for _, text := range q.Answers {
		answer, err := r.tokenizer.EncodeText(text)
		if err != nil {
			return nil, nil, err
		}
		answers, longest = append(answers, answer), max(longest, len(answer))
	}
	prompt, err = r.encode(q.Input, longest+1)
	return prompt, answers, err
}

// tokensToTell counts the tokens after which each answer is no other. That is past the end of one that begins another.
func tokensToTell(answers [][]int32) []int {
	order, told := make([]int, len(answers)), slices.Repeat([]int{1}, len(answers))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return slices.Compare(answers[a], answers[b]) })
	for i := 1; i < len(order); i++ {
		a, b := order[i-1], order[i]
		told[b] = paging.CommonPrefix(answers[a], answers[b]) + 1
		told[a] = max(told[a], told[b])
	}
	return told
}

// follower feeds a given answer, and multiplies up the probability of it and then of an end.
type follower struct {
	rest, ends  []int32
	floor       float64
	probability *float64
}

func (f *follower) accepted() []int32 {
	if len(f.rest) == 0 {
		return f.ends
	}
	return f.rest[:1]
}

func (f *follower) Want() sampler.Want { return sampler.Want{Tokens: f.accepted(), LogTotal: true} }

func (f *follower) Next(logits sampler.Logits) (int32, bool) {
	next := 0.0
	for _, token := range f.accepted() {
		next += math.Exp(float64(logits.Logprob(token)))
	}
	if *f.probability *= min(next, 1); *f.probability < f.floor {
		*f.probability = 0
		return 0, false
	}
	if len(f.rest) == 0 {
		return 0, false
	}
	token := f.rest[0]
	f.rest = f.rest[1:]
	return token, true
}
