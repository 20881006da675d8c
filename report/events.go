package report

import (
	"errors"
	"math"

	"github.com/tidwall/gjson"
)

// history is what events.jsonl says.
type history struct {
	steps, testCurve []moment
	phase            string
	stopped          string // why, if nothing has happened since
	calls            int
	seconds          float64
	testedPrompts    []string // of a policy that varies: the ID of each tested row's prompt
}

// moment is the numbers of one event, by key.
type moment map[string]float64

// value is NaN for a number that is not there.
func (m moment) value(key string) float64 {
	if value, found := m[key]; found {
		return value
	}
	return math.NaN()
}

var plotted = []string{
	"step", "calls", "reward", "best_reward", "score", "best_score", "kl", "entropy", "tip_tokens", "frontier", "sd",
	"loss", "validation_loss", "margin", "learning_rate", "grad_norm",
}

func (h *history) addEvent(line []byte) error {
	event := gjson.ParseBytes(line).Map()
	h.calls, h.seconds = max(h.calls, int(event["calls"].Int())), max(h.seconds, event["seconds"].Float())
	h.stopped = ""
	switch name := event["event"].Str; name {
	case "":
		return errors.New(`it has no "event"`)
	case "phase":
		h.phase = event["phase"].Str
	case "stopped":
		h.stopped = event["error"].Str
	case "tested":
		h.testedPrompts = nil
		for _, id := range event["prompts"].Array() {
			h.testedPrompts = append(h.testedPrompts, id.Str)
		}
	case "step", "curve":
		if event["step"].Type != gjson.Number {
			return errors.New(`it has no "step"`)
		}
		m := moment{}
		for _, key := range plotted {
			if value, found := event[key]; found {
				m[key] = value.Float() // which also reads "NaN"
			}
		}
		if name == "step" {
			h.steps = appendStep(h.steps, m)
		} else {
			h.testCurve = appendStep(h.testCurve, m)
		}
	}
	return nil
}

// appendStep lets a step that was taken again, after an interruption, replace the first try.
func appendStep(steps []moment, m moment) []moment {
	for len(steps) > 0 && steps[len(steps)-1]["step"] >= m["step"] {
		steps = steps[:len(steps)-1]
	}
	return append(steps, m)
}
