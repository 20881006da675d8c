package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pelletier/go-toml/v2"

	"tipster/eval"
	"tipster/internal/lmtest"
	"tipster/policy"
	"tipster/run"
	"tipster/task"
	"tipster/teach"
)

type object = map[string]any

// scene is a run's folder, written by hand. It starts as a finished run on four rows, whose learned
// prompt fixes the second and third and breaks the fourth.
type scene struct {
	t               testing.TB
	dir             string
	manifest        object
	result          *teach.Result
	events, prompts []object
	rows            []object
	rollouts        map[string][]object
	instruction     string
	demonstrations  []task.Turn
}

func newScene(t testing.TB) *scene {
	s := &scene{
		t: t, dir: filepath.Join(t.TempDir(), "run"), instruction: "Learned words.", rollouts: map[string][]object{},
		manifest: object{"format": 1, "method": "reflect", "student": "pupil", "verifier": "label", "labels": []string{"yes", "no"}, "hashes": object{"test": "same"}},
		result: &teach.Result{
			Metric: "accuracy", N: 4, Gain: 0.25, GainCI: eval.Interval{0.1, 0.4},
			Base: eval.Summary{Estimate: eval.Estimate{Score: 0.5, CI: eval.Interval{0.2, 0.8}}}, Learned: eval.Summary{Estimate: eval.Estimate{Score: 0.75, CI: eval.Interval{0.4, 0.9}}},
		},
		events:  []object{{"event": "phase", "phase": "train"}, step(1, -2), step(2, -1)},
		prompts: []object{prompt("base", "", "Base words.", object{"base": true}), prompt("won", "base", "Learned words.", object{"chosen": true, "step": 1})},
	}
	for i, target := range []string{"yes", "yes", "no", "no", "yes"} { // the last is not tested
		s.rows = append(s.rows, object{"id": fmt.Sprint(i), "input": fmt.Sprint("input ", i), "target": target})
	}
	s.answer("test", "base", "yes", "no", "yes", "no")
	s.answer("test", "won", "yes", "yes", "no", "yes")
	return s
}

func step(n int, reward any) object {
	return object{"event": "step", "step": n, "reward": reward, "score": 0.5, "calls": 10 * n}
}

func prompt(id, parent, instruction string, more object) object {
	line := object{"id": id, "parent": parent, "messages": policy.LayOut(&task.Task{}, task.Prompt{Instruction: instruction}).Messages}
	for key, value := range more {
		line[key] = value
	}
	return line
}

func call(prompt string, example int, score float64) object {
	return object{"prompt": prompt, "example": fmt.Sprint(example), "sample": 0, "score": score}
}

// answer logs a prompt's replies to the first rows. An empty one is not logged.
func (s *scene) answer(phase, prompt string, outputs ...string) {
	for i, output := range outputs {
		line := call(prompt, i, 0)
		if line["output"] = output; output == s.rows[i]["target"] {
			line["score"] = 1
		}
		if output != "" {
			s.rollouts[phase] = append(s.rollouts[phase], line)
		}
	}
}

func (s *scene) write() string {
	manifest, err := toml.Marshal(s.manifest)
	must(s.t, err)
	s.put(run.ManifestFile, manifest)
	s.put(run.EventsFile, jsonLines(s.t, s.events...))
	s.put(run.PromptsFile, jsonLines(s.t, s.prompts...))
	s.put(run.SplitFile("test"), jsonLines(s.t, s.rows...))
	for phase, lines := range s.rollouts {
		s.put("rollouts/"+phase+".jsonl.zst", frame(s.t, jsonLines(s.t, lines...)))
	}
	if s.result != nil {
		s.result.Prompt, s.result.Demonstrations = s.instruction, s.demonstrations
		s.put(run.ResultFile, jsonLines(s.t, s.result))
		s.put(run.RequestFile, jsonLines(s.t, policy.LayOut(&task.Task{}, task.Prompt{Instruction: s.instruction, Demonstrations: s.demonstrations})))
	}
	return s.dir
}

func (s *scene) put(name string, content []byte) {
	path := filepath.Join(s.dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(s.t, os.WriteFile(path, content, 0o666))
}

func jsonLines[Line any](t testing.TB, lines ...Line) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		must(t, encoder.Encode(line))
	}
	return text.Bytes()
}

func frame(t testing.TB, text []byte) []byte {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	must(t, err)
	return encoder.EncodeAll(text, nil)
}

// taught carries out a real run, on scripted models.
func taught(t *testing.T, choices ...string) (dir string, result *teach.Result) {
	t.Helper()
	settings, err := teach.Resolve(func(s *teach.Settings) error {
		for _, choice := range append([]string{"steps=3", "learning_rate=0.5"}, choices...) {
			key, value, _ := strings.Cut(choice, "=")
			if err := s.Set(key, value); err != nil {
				return err
			}
		}
		return nil
	})
	must(t, err)
	skill := func(instruction, _ string) float64 {
		if instruction == lmtest.BasePrompt {
			return 0.3
		}
		return 0.8
	}
	config := teach.Config{
		Settings: settings, Task: lmtest.Task(t, 80, 60, 60), Out: filepath.Join(t.TempDir(), settings.Method),
		Student: &lmtest.Student{Skill: skill}, Teacher: &lmtest.Teacher{Tips: lmtest.Tips(60)}, Mutator: &lmtest.Teacher{Tips: lmtest.Tips(60)},
	}
	if settings.TestSamples > 1 {
		config.Task.Sampling.Temperature = 0.6
	}
	result, err = teach.Run(t.Context(), config)
	must(t, err)
	return config.Out, result
}
