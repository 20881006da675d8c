package teach

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"tipster/eval"
	"tipster/lm"
	"tipster/method"
	"tipster/run"
	"tipster/task"
	"tipster/task/table"
)

// DefaultMethod is that of a run which names none.
const DefaultMethod = "auto"

// DefaultBudget applies when neither a budget nor a number of steps is set.
const DefaultBudget = "5m"

// Settings is everything that defines a run. Its toml names serve run.toml, LoadFile and Set, and
// docs/settings.md explains each. The valid tag gives a number's range, as an interval, or the words
// that a text may be, as a|b.
type Settings struct {
	task.Spec

	Method  string `toml:"method"`
	Preset  string `toml:"preset"`
	Student string `toml:"student"`
	Teacher string `toml:"teacher"`
	Mutator string `toml:"mutator"`
	Judge   string `toml:"judge"`
	Budget  string `toml:"budget"`                          // a time, as 5m, or calls, as 2000calls
	Steps   *int   `toml:"steps,omitempty" valid:"[0,inf)"` // nil: as many as the budget allows
	Seed    uint64 `toml:"seed" valid:"[0,9e18]"`           // TOML's integers are signed

	Device    string `toml:"device"`
	Threads   int    `toml:"threads" valid:"[0,inf)"`
	Precision string `toml:"precision"`
	Offline   bool   `toml:"offline"`
	Traffic

	HeldOutShare    float64 `toml:"held_out_share" valid:"(0,0.5]"`
	TestRows        int     `toml:"test_rows" valid:"[1,1e9]"`
	ValidationCalls int     `toml:"validation_calls" valid:"[2,inf)"`
	Finalists       int     `toml:"finalists" valid:"[1,4096]"`
	RaceRows        int     `toml:"race_rows" valid:"[1,1e9]"`
	Select          bool    `toml:"select"`
	WholeSplits     bool    `toml:"whole_splits"`
	TestSamples     int     `toml:"test_samples" valid:"[1,4096]"`

	SampledPrompts int  `toml:"sampled_prompts" valid:"[0,1024]"`
	TestEvery      int  `toml:"test_every" valid:"[0,inf)"`
	ReportLast     int  `toml:"report_last" valid:"[0,inf)"`
	SingleBest     bool `toml:"single_best"`

	Tuning
}

// Traffic bounds the requests to each endpoint.
type Traffic struct {
	Concurrency    int     `toml:"concurrency" valid:"[1,4096]"`
	RequestTimeout float64 `toml:"request_timeout" valid:"[0.001,86400]"` // seconds
	Retries        int     `toml:"retries" valid:"[0,1000]"`
}

// incidental settings say where a run is computed or its data lies, not what it is.
var incidental = []string{"device", "threads", "offline", "concurrency", "request_timeout", "retries", "data", "val", "test", "prompt_file"}

// Tuning is the settings that the methods read.
type Tuning = method.Settings

// Defaults gives the settings of a run for which the user chose nothing. The task and the models
// are left for the caller to name. For any other method, or a preset, use Resolve.
func Defaults() Settings {
	return Settings{
		Method:          DefaultMethod,
		Traffic:         Traffic{Concurrency: 8, RequestTimeout: 300, Retries: 10},
		HeldOutShare:    0.25,
		TestRows:        300,
		ValidationCalls: 900,
		Finalists:       32,
		RaceRows:        12,
		Select:          true,
		TestSamples:     1,
		Tuning:          method.Defaults(),
	}
}

// LoadFile applies the settings in a TOML file, which may be an earlier run's run.toml.
func (s *Settings) LoadFile(path string) error {
	text, err := table.ReadText(path)
	if err != nil {
		return err
	}
	return s.Load(path, []byte(text))
}

// Load applies the settings in a TOML text. Errors say that it is from path.
func (s *Settings) Load(path string, text []byte) error {
	loaded := manifest{Settings: *s}
	for _, f := range loaded.fields() {
		f.unshare()
	}
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&loaded)
	if loaded.Format > run.Format {
		return fmt.Errorf("%s: %w", path, run.CheckFormat(text))
	}
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s, line %d: %w", path, line, s.unknownKey(strings.Join(unknown.Errors[0].Key(), ".")))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		if f, known := s.field(strings.Join(bad.Key(), ".")); known {
			return fmt.Errorf("%s, line %d: %s must be %s: %w", path, line, f.key, f.kind(), err)
		}
		return fmt.Errorf("%s, line %d: %w", path, line, err)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	*s = loaded.Settings
	return nil
}

// Validate names the first setting that is out of range. Those of the task are task.Load's to check.
func (s *Settings) Validate() error {
	if err := s.checkEndpoints(); err != nil { // first, as other errors quote the setting
		return err
	}
	for _, f := range s.fields() {
		if err := f.checkRange(); err != nil {
			return err
		}
		if !utf8.ValidString(f.value.String()) {
			return fmt.Errorf("%s is %v, which is not UTF-8 text", f.key, f)
		}
	}
	if _, err := s.layers(); err != nil {
		return err
	}
	if s.methodInUse().Teacher && s.GroupSize < 2 {
		return fmt.Errorf("group_size is %d; %s compares the prompts of a group, so it must be at least 2", s.GroupSize, s.Method)
	}
	if _, err := eval.ParseLimit(s.Budget); err != nil {
		return err
	}
	if s.BorderlineLow > s.BorderlineHigh {
		return fmt.Errorf("borderline_low is %v; it must not be above borderline_high, %v", s.BorderlineLow, s.BorderlineHigh)
	}
	unknown := func(target string) bool { return !slices.Contains(lm.LoRATargets(), target) }
	if len(s.LoRATargets) == 0 || slices.ContainsFunc(s.LoRATargets, unknown) {
		return fmt.Errorf("lora_targets is %q; name one or more of %s", s.LoRATargets, strings.Join(lm.LoRATargets(), ", "))
	}
	return nil
}
