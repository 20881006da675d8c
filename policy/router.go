package policy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"tipster/task"
)

// What a Routing may go by.
const (
	ByCountdown = "countdown" // how many numbers there are, and the size of the target
	ByGroup     = "group"     // the row's group column
	ByLength    = "length"    // the characters in the input
)

// Routing sorts problems into clusters. It reads no answer: Countdown's target is part of the problem.
type Routing struct {
	By     string `json:"by"`
	Bounds []int  `json:"bounds,omitempty"` // by length: the longest input of each cluster but the last
}

// RoutingFor suits a routing to rows. By length, it makes at most so many clusters, of like size.
func RoutingFor(rows []task.Example, clusters int) Routing {
	switch {
	case slices.ContainsFunc(rows, func(e task.Example) bool { return e.Group != "" }):
		return Routing{By: ByGroup}
	case slices.ContainsFunc(rows, func(e task.Example) bool { return len(e.Numbers) > 0 }):
		return Routing{By: ByCountdown}
	}
	lengths := make([]int, len(rows))
	for i, e := range rows {
		lengths[i] = utf8.RuneCountInString(e.Input)
	}
	slices.Sort(lengths)
	var bounds []int
	for c := 1; c < clusters && len(rows) > 0; c++ {
		if bound := lengths[(c*len(rows)-1)/clusters]; bound < lengths[len(rows)-1] {
			bounds = append(bounds, bound)
		}
	}
	return Routing{ByLength, slices.Compact(bounds)}
}

// Cluster names the cluster of a problem.
func (r Routing) Cluster(e task.Example) string {
	switch r.By {
	case ByGroup:
		return e.Group
	case ByLength:
		return band("length", utf8.RuneCountInString(e.Input), r.Bounds...)
	}
	target, _ := strconv.Atoi(e.Target) // Countdown wrote it
	if len(e.Numbers) <= 3 {
		return band("3 numbers, target", target, 30, 60)
	}
	return band("4 numbers, target", target, 50)
}

func band(what string, value int, bounds ...int) string {
	switch at, _ := slices.BinarySearch(bounds, value); {
	case len(bounds) == 0:
		return "any " + what
	case at == 0:
		return fmt.Sprintf("%s up to %d", what, bounds[0])
	case at == len(bounds):
		return fmt.Sprintf("%s over %d", what, bounds[at-1])
	default:
		return fmt.Sprintf("%s %d to %d", what, bounds[at-1]+1, bounds[at])
	}
}

// Router gives each problem the prompt of its cluster, or Fallback if that has none.
type Router struct {
	Routing
	Routes   map[string]task.Prompt `json:"routes"`
	Fallback task.Prompt            `json:"fallback"`
}

// Prompts implements task.Policy.
func (r *Router) Prompts(_ context.Context, examples []task.Example) ([]task.Prompt, error) {
	if !slices.Contains([]string{ByCountdown, ByGroup, ByLength}, r.By) {
		return nil, fmt.Errorf("this tipster cannot route by %q; upgrade it", r.By)
	}
	prompts := make([]task.Prompt, len(examples))
	for x, example := range examples {
		prompt, routed := r.Routes[r.Cluster(example)]
		if !routed {
			prompt = r.Fallback
		}
		prompts[x] = prompt
	}
	return prompts, nil
}

// ID implements task.Policy.
func (r *Router) ID() string { return Digest(r) }

// Kind implements Varying.
func (*Router) Kind() string { return "router" }

func (r *Router) String() string {
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(r.Routes)) {
		lines = append(lines, fmt.Sprintf("For %q: %s", name, outline(r.Routes[name])))
	}
	return strings.Join(append(lines, "Otherwise: "+outline(r.Fallback)), "\n")
}

func outline(p task.Prompt) string {
	if len(p.Demonstrations) == 0 {
		return p.Instruction
	}
	return fmt.Sprintf("%s (demonstrations: %d)", p.Instruction, len(p.Demonstrations))
}
