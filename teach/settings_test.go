package teach

import (
	"cmp"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func load(t *testing.T, s *Settings, text string) error {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my.toml")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return s.LoadFile(path)
}

func TestSetAndLoadFileShareTheirNames(t *testing.T) {
	want := Defaults()
	want.Labels, want.LoRATargets, want.Steps, want.Seed = []string{"a", "b c"}, []string{"up"}, new(0), 3
	want.LearningRate, want.LoRAAlpha, want.Offline, want.BasePrompt = 1e-5, 8, true, "x=1, y"

	set := Defaults()
	for key, value := range map[string]string{
		"labels": "a, b c", "lora_targets": "up", "steps": "0", "seed": "3", "learning_rate": "1e-5", "lora_alpha": "8", "offline": "true", "base_prompt": "x=1, y",
	} {
		must(t, set.Set(key, value))
	}
	loaded := Defaults()
	must(t, load(t, &loaded, "labels = ['a', 'b c']\nlora_targets = ['up']\nsteps = 0\nseed = 3\nlearning_rate = 1e-5\nlora_alpha = 8\noffline = true\nbase_prompt = 'x=1, y'"))
	for _, got := range []Settings{set, loaded} {
		if must(t, got.Validate()); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for setting, want := range map[string]string{
		"learning_rte=1":     "did you mean learning_rate?",
		"colour=red":         `no setting "colour"`,
		"steps=many":         "a whole number",
		"seed=-1":            "0 or more",
		"offline=perhaps":    "true or false",
		"steps=-1":           "steps is -1",
		"group_size=1":       "at least 2",
		"learning_rate=NaN":  "learning_rate is NaN",
		"kl_weight=inf":      "kl_weight is +Inf",
		"tip_temperature=0":  "at least 0.01",
		"held_out_share=0.9": "at most 0.5",
		"borderline_low=0.9": "above borderline_high",
		"lora_targets=q,x":   "one or more of q, k",
		"lora_targets=":      "one or more of q, k",
		"budget=5":           "such as 5m",
		"method=magic":       "freeform, ",
		"base_prompt=\xff":   "not UTF-8",
	} {
		s := Defaults()
		key, value, _ := strings.Cut(setting, "=")
		wantError(t, cmp.Or(s.Set(key, value), s.Validate()), want)
	}
	for text, want := range map[string]string{
		"seed = 1\ngroup_sise = 2": "my.toml, line 2: there is no setting \"group_sise\"; did you mean group_size?",
		"\nsteps = 'x'":            "my.toml, line 2: steps must be a whole number",
		"steps = ":                 "my.toml, line 1",
		"format = 9\nnew = 1":      "upgrade tipster",
	} {
		s := Defaults()
		wantError(t, load(t, &s, text), want)
		if !reflect.DeepEqual(s, Defaults()) {
			t.Errorf("%q changed the settings", text)
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	manual, s := readFile(t, "../docs", "settings.md"), Defaults()
	for _, f := range s.fields() {
		if !strings.Contains(manual, "`"+f.key+"`") {
			t.Errorf("docs/settings.md lacks %s", f.key)
		}
	}
}
