package teach

import (
	"cmp"
	"time"

	"github.com/rs/zerolog"

	"tipster/eval"
	"tipster/run"
)

// The phases of a run, in order.
const (
	Preparing = "prepare"
	Training  = "train"
	Selecting = "select"
	Testing   = "test"
	Finished  = "done"
)

// Progress is where a run stands. It is reported at each phase, step and call to the student.
type Progress struct {
	Phase   string
	Done    float64 // of the whole run, 0..1; it never falls
	Step    int     // steps finished
	Reward  float64 // the mean reward of the last step's prompts
	Score   float64 // their mean score, in 0..1
	Loss    float64 // of the last step, where the student is tuned on known replies
	Calls   int     // to the student
	Elapsed time.Duration
	// Resuming says that the run is going over what it did before, of which the share Replayed is done.
	Resuming bool
	Replayed float64
}

// event begins a line of events.jsonl, for send to end.
func (l *lesson) event(name string) *zerolog.Event {
	return l.folder.Events.Log().Str("event", name)
}

func (l *lesson) send(event *zerolog.Event) {
	event.Int("calls", l.budget.Calls()).Float64("seconds", l.budget.Elapsed().Seconds()).Time("time", l.journal.Time()).Send()
}

func (l *lesson) enter(phase string) {
	l.progress.Phase = phase
	l.send(l.event("phase").Str("phase", phase))
	l.report()
}

func (l *lesson) report() {
	p := &l.progress
	p.Calls, p.Elapsed = l.budget.Calls(), l.budget.Elapsed()
	p.Replayed, p.Resuming = l.journal.Replaying()
	done := l.budget.Spent()
	if l.Steps != nil && !l.method.Tunes {
		planned := float64(*l.Steps)*float64(l.stepCost().Calls) + float64(l.heldOutCalls())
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
	return run.AppendRollouts(l.folder, cmp.Or(l.recordAs, l.progress.Phase), lines)
}
