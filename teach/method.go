package teach

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"tipster/baseline"
	"tipster/method"
	"tipster/rlloop"
	"tipster/search"
)

// methods is every way to learn a prompt, by name. Each is one file.
var methods = map[string]method.Method{
	"fixed":       baseline.Fixed,
	"knn-shot":    baseline.KNNShot,
	"random-shot": baseline.RandomShot,
	"freeform":    rlloop.FreeForm,
	"per-problem": rlloop.PerProblem,
	"prl":         rlloop.PRL,
	"reflect":     search.Reflect,
	"routed":      search.Routed,
	"ape":         search.APE,
	"apo":         search.APO,
	"evo-ga":      search.EvoGA,
	"evo-de":      search.EvoDE,
}

// Methods lists the names of the methods, in alphabetical order.
func Methods() []string { return slices.Sorted(maps.Keys(methods)) }

func findMethod(name string) (method.Method, error) {
	found, ok := methods[name]
	if !ok {
		return found, fmt.Errorf("there is no method %q; choose from: %s", name, strings.Join(Methods(), ", "))
	}
	return found, nil
}
