package teach

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tipster/auto"
	"tipster/baseline"
	"tipster/method"
	"tipster/rlloop"
	"tipster/search"
	"tipster/tune"
)

// methods is every way to learn a prompt or to tune the student, by name. Each is one file.
var methods = map[string]method.Method{
	"auto":        auto.Auto,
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

	"sft":     tune.SFT,
	"ipo":     tune.IPO,
	"rloo":    tune.RLOO,
	"distill": tune.Distill,
}

// Methods lists the names of the methods that learn a prompt, in alphabetical order.
func Methods() []string { return slices.DeleteFunc(slices.Sorted(maps.Keys(methods)), Tunes) }

// TuneMethods lists the names of the methods that train the student, in alphabetical order.
func TuneMethods() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(methods)), func(name string) bool { return !Tunes(name) })
}

// Tunes reports whether a method trains the student. Its run's folder is then a model.
func Tunes(method string) bool { return methods[method].Tunes }

// methodInUse is the run's method, less the models that the settings switch off.
func (s *Settings) methodInUse() method.Method {
	m := methods[s.Method]
	if m.Mixes {
		m.Teacher, m.Mutator = s.TryTeacher, s.TryReflection
	}
	return m
}

func findMethod(name string) (method.Method, error) {
	found, ok := methods[name]
	if !ok {
		return found, fmt.Errorf("there is no method %q; choose from: %s; or, to tune the student: %s", name, strings.Join(Methods(), ", "), strings.Join(TuneMethods(), ", "))
	}
	return found, nil
}

// checkMethod finds what the method would refuse, before any model is loaded.
func (l *lesson) checkMethod() error {
	if l.writes() && l.Prompt+l.PromptFile+l.Manual != "" {
		return fmt.Errorf("the method %s writes its own prompts, and takes no prompt, prompt_file or manual; give the one to start from as --base-prompt, or test yours with --method fixed", l.Method)
	}
	if l.method.Tunes && l.TestEvery > 0 && l.Task.RankLabels {
		return errors.New("test_every cannot rank labels with an adapter that is still in training; set rank_labels=false or test_every=0")
	}
	if l.method.Check == nil {
		return nil
	}
	return l.method.Check(l.Tuning, l.Task)
}

func (l *lesson) writes() bool { return l.method.Teacher || l.method.Mutator || l.method.Mixes }
