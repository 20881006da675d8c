package teach

import (
	"reflect"
	"slices"
	"strings"

	"tipster/method"
	"tipster/verifier"
)

// noteUnused names the settings that were changed and are for other methods. They are not refused,
// so that one file of settings can serve a whole study.
func (l *lesson) noteUnused() error {
	usual, err := l.usualSettings()
	if err != nil {
		return err
	}
	unusedGroups := map[reflect.Type]bool{
		reflect.TypeFor[method.RLSettings]():       !l.method.Teacher,
		reflect.TypeFor[method.AdapterSettings]():  !l.method.Teacher && !l.method.Tunes,
		reflect.TypeFor[method.TuneSettings]():     !l.method.Tunes,
		reflect.TypeFor[method.SearchSettings]():   !l.method.Mutator,
		reflect.TypeFor[method.BaselineSettings](): l.writes(),
		reflect.TypeFor[method.AutoSettings]():     !l.method.Mixes,
	}
	var unused []string
	now := l.fields()
	for i, f := range usual.fields() {
		forOthers := unusedGroups[f.group] || !l.method.Teacher && f.key == "sampled_prompts" || l.method.Tunes && !l.method.Anchored && f.key == "kl_weight"
		forOthers = forOthers || l.method.Tunes && f.key == "max_prompt_tokens" ||
			l.method.Mixes && slices.Contains([]string{"group_size", "batch_size", "finalists", "sampled_prompts"}, f.key)
		if forOthers && f.String() != now[i].String() {
			unused = append(unused, f.key)
		}
	}
	if len(unused) > 0 {
		l.note("The method %s has no use for %s.", l.Method, strings.Join(unused, ", "))
	}
	if _, listed := l.Task.Verifier.(verifier.Enumerable); listed && l.ExactReward && l.writes() && !l.evaluator.Enumerable() {
		l.note("The student gives no probabilities, so training scored its replies in place of the exact reward.")
	}
	return nil
}

// usualSettings are those of the run's method and preset, had the user changed nothing else.
func (l *lesson) usualSettings() (Settings, error) {
	return Resolve(func(s *Settings) error { s.Method, s.Preset, s.Shots = l.Method, l.Preset, l.Shots; return nil })
}
