package teach

import (
	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/run"
)

// event begins a line of events.jsonl, for send to end.
func (l *lesson) event(name string) *zerolog.Event {
	return l.folder.Events.Log().Str("event", name)
}

func (l *lesson) send(event *zerolog.Event) {
	event.Int("calls", l.budget.Calls()).Float64("seconds", l.budget.Elapsed().Seconds()).Send()
}

func (l *lesson) enter(phase string) {
	l.progress.Phase = phase
	l.send(l.event("phase").Str("phase", phase))
	l.report()
}

func (l *lesson) report() {
	p := &l.progress
	p.Calls, p.Elapsed = l.budget.Calls(), l.budget.Elapsed()
	done := l.budget.Spent()
	if l.Steps != nil {
		heldOut := min(l.ValidationCalls, (l.Finalists+1)*len(l.Task.Validation)) + 2*min(l.TestRows, len(l.Task.Test))
		if l.budget.Limited() {
			heldOut = l.budget.Buys(l.reserve())
		}
		planned := float64(*l.Steps)*float64(l.method.stepCalls(l.Settings)) + float64(heldOut)
		done = max(done, float64(p.Calls)/max(planned, 1))
	}
	p.Done = max(p.Done, min(done, 0.99))
	if p.Phase == Finished {
		p.Done = 1
	}
	if l.Progress != nil {
		l.Progress(*p)
	}
}

// record saves student calls, in a file for each phase.
func (l *lesson) record(rollouts []eval.Rollout) error {
	type line struct {
		Step int `json:"step,omitempty"`
		eval.Rollout
	}
	lines := make([]line, len(rollouts))
	for i, rollout := range rollouts {
		lines[i].Rollout = rollout
		if l.progress.Phase == Training {
			lines[i].Step = l.progress.Step + 1
		}
	}
	l.report()
	return run.AppendRollouts(l.folder, l.progress.Phase, lines)
}
