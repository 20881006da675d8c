package baseline

import (
	"context"

	"tipster/eval"
	"tipster/method"
	"tipster/policy"
)

// KNNShot shows each input the training rows nearest to it, after the base prompt or a given prefix.
// Unless shots is set, validation chooses between 8 of them and 2.
var KNNShot = method.Method{
	Paper:  []string{method.LearningToTeach, asPublished, publishedPool},
	Check:  checkShots,
	Cost:   noSteps,
	Varies: method.AlwaysVaries,
	Start: func(ctx context.Context, env *method.Env) (method.Search, error) {
		r, err := retrieval(ctx, env)
		if err != nil {
			return nil, err
		}
		ready := method.Ready{{Policy: &policy.Nearest{Retrieval: r}}}
		if r.Shots /= 4; env.Shots == nil {
			ready = append(ready, eval.Candidate{Policy: &policy.Nearest{Retrieval: r}})
		}
		return ready, nil
	},
}
