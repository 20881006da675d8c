package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"tipster/eval"
	"tipster/lm"
	"tipster/report"
	"tipster/task"
	"tipster/task/table"
	"tipster/teach"
	"tipster/verifier"
)

// A chunk is a twentieth of the calls, within these bounds. Its size never depends on the clock, so
// the same command gives the engine the same batches.
const (
	chunks           = 20
	fewestChunkCalls = 256
	mostChunkCalls   = 8192
)

// compare loads the models and scores every prompt.
func (e *evaluation) compare(ctx context.Context) (*comparison, error) {
	models := e.con.newModels()
	defer models.close()
	evaluators, err := e.equip(ctx, models)
	if err != nil {
		return nil, err
	}
	evaluator := evaluators[e.studentOf(e.contenders[0])]
	if e.samples > 1 && evaluator.Greedy() {
		remedy := "--set temperature=0.7"
		if e.task.RankLabels {
			remedy += " --set rank_labels=false"
		}
		e.notef("This task decodes greedily, so %d samples would all be the same: each row got one reply, and there is no pass@%[1]d. To sample, add %s.", e.samples, remedy)
		e.samples = 1
	}
	sheets, err := e.measure(ctx, evaluators)
	if err == nil && !slices.ContainsFunc(sheets, hasReply) {
		err = e.whyRefused(ctx, evaluator)
	}
	if err == nil && e.outputs != nil {
		err = e.outputs.keep()
	}
	if err != nil {
		return nil, err
	}
	result := &comparison{Metric: e.task.Metric.Name, Split: e.split, Samples: e.samples}
	groups := report.Groups(e.rows)
	for i, c := range e.contenders {
		result.Results = append(result.Results, c.describe())
		isFirst := c.policy.ID() == e.contenders[0].policy.ID() && evaluators[e.studentOf(c)] == evaluator
		result.Results[i].measure(sheets[i], sheets[0], isFirst, e.task.Verifier, e.task.Metric)
		result.Results[i].breakDown(sheets[i], groups, e.task.Metric)
		e.noteUnfinished(i+1, sheets[i])
	}
	if len(e.task.Labels) > 0 {
		known := e.task.Train
		if len(known) == 0 {
			known = e.rows
		}
		if result.Majority, err = majorityOf(e.task.Verifier, e.task.Metric, known, e.rows); err != nil {
			return nil, err
		}
	}
	result.Notes = e.notes
	return result, nil
}

// seatJudge gives a verifier its model, if it needs one.
func (m *models) seatJudge(ctx context.Context, v verifier.Verifier, s teach.Settings) error {
	user, needed := v.(verifier.ModelUser)
	if !needed {
		return nil
	}
	judge, err := m.open(ctx, teach.JudgeRole, cmp.Or(s.Judge, largerModel), s)
	if err == nil {
		user.UseModel(judge)
	}
	return err
}

// measure gives a sheet for each prompt. The replies go to --outputs, and are not kept.
func (e *evaluation) measure(ctx context.Context, evaluators map[string]*eval.Evaluator) ([]eval.Sheet, error) {
	defer e.con.stderr.clear()
	for i, c := range e.contenders {
		if prompt, fixed := c.policy.(task.Prompt); fixed {
			// Placed, the base prompt is one like any other: a row that does not fit it ends nothing.
			prompt.Placement = cmp.Or(prompt.Placement, e.task.Placement)
			e.contenders[i].policy = prompt
		}
	}
	callsPerRow := len(e.contenders) * e.samples
	chunkCalls := min(max(len(e.rows)*callsPerRow/chunks, fewestChunkCalls), mostChunkCalls)
	sheets := make([]eval.Sheet, len(e.contenders))
	e.con.stderr.count("scoring", 0, len(e.rows))
	for rows := range slices.Chunk(e.rows, max(1, chunkCalls/callsPerRow)) {
		more, err := e.sample(ctx, evaluators, rows)
		if err == nil && e.outputs != nil {
			err = e.outputs.write(more)
		}
		if err != nil {
			return nil, err
		}
		for i, sheet := range more {
			for _, samples := range sheet.Outcomes {
				for k := range samples {
					samples[k].Output, samples[k].Feedback = "", ""
				}
			}
			sheets[i].Outcomes = append(sheets[i].Outcomes, sheet.Outcomes...)
			sheets[i].Examples = e.rows[:len(sheets[i].Outcomes)]
		}
		e.con.stderr.count("scoring", sheets[0].Rows(), len(e.rows))
	}
	return sheets, nil
}

func hasReply(sheet eval.Sheet) bool {
	return slices.ContainsFunc(sheet.Outcomes, func(samples []eval.Outcome) bool { return samples[0].Finish != "" })
}

// whyRefused gives the cause when the student took no request at all, since zeros would hide it.
func (e *evaluation) whyRefused(ctx context.Context, evaluator *eval.Evaluator) error {
	prompts, err := e.contenders[0].policy.Prompts(ctx, e.rows[:1])
	if err == nil {
		err = evaluator.Student.Check(ctx, []lm.Request{evaluator.Request(prompts[0], e.rows[0], 0)})
	}
	if err != nil {
		return fmt.Errorf("the student refused every row: %w", eval.RowError(e.rows[0], err))
	}
	return nil
}

// noteUnfinished reports rows that got no reply, and replies that ran out of tokens.
func (e *evaluation) noteUnfinished(number int, sheet eval.Sheet) {
	var misfits []task.Example
	cutOff := 0
	for x, samples := range sheet.Outcomes {
		if samples[0].Finish == "" {
			misfits = append(misfits, sheet.Examples[x])
		}
		for _, outcome := range samples {
			if outcome.Finish == lm.Length {
				cutOff++
			}
		}
	}
	if len(misfits) > 0 {
		e.notef("With prompt %d, %s did not fit the student's context and scored 0, such as %s.", number, counted(len(misfits), "row"), table.Where(misfits[0].File, misfits[0].Row))
	}
	if cutOff > 0 && len(e.task.Labels) == 0 {
		e.notef("With prompt %d, %d of %d replies were cut off; --set max_tokens=N allows more than %d tokens.", number, cutOff, sheet.Rows()*e.samples, e.task.Sampling.MaxTokens)
	}
}
