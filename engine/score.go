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
		told, repeated := tellApart(answers)
		for j, answer := range answers {
			if repeated[j] {
				continue
			}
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

// tellApart counts the tokens after which each answer is no other. That is past the end of one that begins
// another. Two texts can be the same tokens, as where a template puts a space before every reply.
func tellApart(answers [][]int32) (told []int, repeated []bool) {
	var order []int
	for i := range answers {
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(answers[a], answers[b]) })
	order = slices.CompactFunc(order, func(a, b int) bool { return slices.Equal(answers[a], answers[b]) })
	told, repeated = slices.Repeat([]int{1}, len(answers)), slices.Repeat([]bool{true}, len(answers))
	for i, b := range order {
		repeated[b] = false
		if i > 0 {
			a := order[i-1]
			told[b] = paging.CommonPrefix(answers[a], answers[b]) + 1
			told[a] = max(told[a], told[b])
		}
	}
	return told, repeated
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
