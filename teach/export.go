package teach

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"tipster/eval"
	"tipster/policy"
	"tipster/run"
	"tipster/task"
)

// export writes the adapter, the candidates and the race's winner or, before that, the leader in training.
// The cause is what stopped the run, if anything did.
func (l *lesson) export(cause error) error {
	if l.method.Tunes {
		return l.exportTuned(cause)
	}
	if l.learner != nil {
		if err := l.folder.WriteWith(run.AdapterFile, l.learner.Save); err != nil {
			return err
		}
	}
	candidates := l.candidates()
	best := l.leader(candidates)
	if l.standings.Winner != nil {
		best = l.standings.Winner.Policy
	}
	return errors.Join(l.writeCandidates(candidates, l.standings), l.writePolicy(best))
}

func (l *lesson) writePolicy(chosen task.Policy) error {
	// An interrupted run may have left a policy of another form.
	if !l.method.Tunes {
		if err := l.folder.Remove(run.PromptFile, run.RequestFile, run.PolicyFile); err != nil {
			return err
		}
	}
	decoding := policy.DecodingOf(l.Task.Sampling)
	switch chosen := chosen.(type) {
	case policy.Varying:
		return run.WriteJSON(l.folder, run.PolicyFile, policy.File{Policy: policy.Stored{Varying: chosen}, Decoding: decoding})
	case task.Prompt:
		if len(chosen.Demonstrations) == 0 && chosen.Frame == (task.Frame{}) && chosen.Placement != task.Each {
			if err := l.folder.Write(run.PromptFile, []byte(chosen.Instruction)); err != nil {
				return err
			}
		}
		model := l.Settings.Student
		if l.method.Tunes {
			model = filepath.Base(l.Out)
		}
		return run.WriteJSON(l.folder, run.RequestFile, policy.Request{Model: model, Layout: policy.LayOut(l.Task, chosen), Decoding: decoding})
	}
	return fmt.Errorf("a policy of the type %T cannot be stored", chosen)
}

// candidateLine is a line of prompts.jsonl.
type candidateLine struct {
	ID string `json:"id"`
	policy.Layout
	Policy   string  `json:"policy,omitempty"` // in place of the layout: a description of a policy that varies
	Parent   string  `json:"parent,omitempty"`
	Score    float64 `json:"score"`
	Split    string  `json:"split,omitempty"` // where Score is from: validation, if it got that far
	Rows     int     `json:"n"`
	Tokens   int     `json:"tokens,omitempty"` // of a fixed prompt that got as far as validation
	Step     int     `json:"step"`
	Evidence float64 `json:"evidence,omitempty"`
	Lag      float64 `json:"lag,omitempty"`
	Base     bool    `json:"base,omitempty"`
	Chosen   bool    `json:"chosen,omitempty"`
}

// writeCandidates lists the base prompt and then the candidates. Standings are empty before the race.
func (l *lesson) writeCandidates(candidates []eval.Candidate, standings eval.Standings) error {
	raced := append([]*eval.Entrant{standings.Base}, standings.Rivals...) // in the order of the lines
	var lines []candidateLine
	for i, c := range append([]eval.Candidate{{Policy: l.evaluator.Base()}}, candidates...) {
		line := candidateLine{ID: c.Policy.ID(), Parent: c.Parent, Step: c.Step, Evidence: c.Evidence, Lag: c.Lag, Base: i == 0}
		switch p := c.Policy.(type) {
		case task.Prompt:
			line.Layout = policy.LayOut(l.Task, p)
		case policy.Varying:
			line.Policy = p.String()
		}
		if c.Rows > 0 {
			line.Score, line.Split, line.Rows = c.Score, "train", c.Rows
		}
		if i < len(raced) && raced[i] != nil {
			line.Chosen, line.Tokens = raced[i] == standings.Winner, raced[i].Tokens
			if rows := raced[i].Sheet.Rows(); rows > 0 {
				line.Score, line.Split, line.Rows = raced[i].Score, "validation", rows
			}
		}
		lines = append(lines, line)
	}
	return run.WriteLines(l.folder, run.PromptsFile, slices.Values(lines))
}
