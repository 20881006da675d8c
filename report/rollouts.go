package report

import (
	"context"
	"errors"
	"path/filepath"
	"strconv"

	"github.com/tidwall/gjson"

	"tipster/eval"
	"tipster/lm"
	"tipster/run"
)

// eachRollout visits the calls of one phase whose prompt is wanted. Most lines are not, and are only checked.
func (r *record) eachRollout(ctx context.Context, phase string, wanted func(prompt string) bool, visit func(eval.Rollout)) error {
	path := r.path(filepath.Join(run.RolloutsDir, phase+".jsonl.zst"))
	return eachLine(ctx, path, true, func(line []byte) error {
		call := eval.Rollout{Prompt: gjson.GetBytes(line, "prompt").Str}
		if call.Prompt == "" {
			return errors.New(`it has no "prompt"`)
		}
		if !wanted(call.Prompt) {
			return nil
		}
		var example, score gjson.Result
		for key, value := range gjson.ParseBytes(line).ForEach {
			switch key.Str {
			case "example":
				example = value
			case "score":
				score = value
			case "sample":
				call.Sample = value.Uint()
			case "tuned":
				call.Tuned = value.Bool()
			case "exact":
				call.Exact = value.Bool()
			case "output":
				call.Output = value.Str
			case "finish":
				call.Finish = lm.Finish(value.Str)
			case "feedback":
				call.Feedback = value.Str
			}
		}
		var err error
		if call.Example, err = strconv.ParseUint(example.Str, 10, 64); err != nil || score.Type != gjson.Number {
			return errors.New(`it needs an "example" and a "score"`)
		}
		call.Score = score.Num
		visit(call)
		return nil
	})
}
