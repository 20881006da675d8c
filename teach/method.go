package teach

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"tipster/eval"
)

// methods is every way to learn a prompt, by name. Each is one file.
var methods = map[string]method{
	"freeform": freeformMethod,
}

// method turns a task and a student into candidate prompts. The budget, selection, the test and the
// run folder are not its concern.
type method struct {
	// stepCalls is the most student calls that one step makes.
	stepCalls func(Settings) int
	start     func(context.Context, *lesson) (search, error)
}

// search is a method under way.
type search interface {
	// step does one update or round, and adds its diagnostics to the event.
	step(context.Context, *zerolog.Event) (stepSummary, error)
	// candidates gives the prompts fit to deploy that it has so far, in any order.
	candidates() []eval.Candidate
	// finish saves what was trained and frees it. It is called however the steps ended.
	finish() error
}

// stepSummary holds means over the prompts that a step tried.
type stepSummary struct {
	reward, score float64
}

func findMethod(name string) (method, error) {
	found, ok := methods[name]
	if !ok {
		return method{}, fmt.Errorf("there is no method %q; choose from: %s", name, strings.Join(slices.Sorted(maps.Keys(methods)), ", "))
	}
	return found, nil
}
