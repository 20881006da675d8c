package engine

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"tipster/internal/testmodel"
	"tipster/llama"
	"tipster/lm"
)

var (
	firstTuning  = lm.LoRA{Rank: 4, Alpha: 12, Targets: []string{"q", "k", "up"}}
	secondTuning = lm.LoRA{Rank: 7, Alpha: 5, Targets: []string{"k", "v", "o", "gate", "up", "down"}, Seed: 1}
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ownCache keeps a test's merged models from pushing the user's out of the cache.
func ownCache(t testing.TB) { t.Setenv("TIPSTER_CACHE", t.TempDir()) }

// saveRun makes the folder of a tune run, and gives the path of its adapter.
func saveRun(t testing.TB, m *Model, l lm.Learner) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "student-adapter.gguf")
	check(t, os.WriteFile(filepath.Join(filepath.Dir(path), "run.toml"), nil, 0o644))
	check(t, m.SaveTuned(l, path))
	return path
}

func openTuned(t testing.TB, m *Model, path string) *Model {
	t.Helper()
	tuned := must(m.OpenTuned(t.Context(), path))(t)
	t.Cleanup(tuned.Close)
	return tuned
}

func TestATunedModelIsItsBaseWithEveryAdapter(t *testing.T) {
	ownCache(t)
	for _, name := range tinyModels {
		t.Run(name, func(t *testing.T) {
			base := open(t, name, exactOptions[0])
			m := base
			for _, spec := range []lm.LoRA{firstTuning, secondTuning, firstTuning} {
				l := movedLearner(t, m, spec)
				path := saveRun(t, m, l)
				tuned := openTuned(t, m, path)
				merged := openOracle(t, tuned, "")
				for what, generator := range map[string]lm.Generator{"the learner": l, "the base with the file": must(base.WithAdapter(path))(t), "the merged model": tuned} {
					replies := must(generator.Generate(t.Context(), branching()[1:]))(t)
					atMost(t, "libllama's distance on the merged model from "+what, merged.distance(replies), 1e-4)
				}
				replies := must(tuned.Generate(t.Context(), branching()[1:]))(t)
				atMost(t, "the distance from libllama with --lora", openOracle(t, base, path).distance(replies), 1e-4)
				if distance := openOracle(t, m, "").distance(replies); distance < 0.01 {
					t.Errorf("the adapter moved log-probabilities by only %v", distance)
				}
				check(t, os.RemoveAll(filepath.Dir(path))) // the next run must not need this one
				m = tuned
			}
		})
	}
}

func TestNarrowAndQuantizedBasesAreTuned(t *testing.T) {
	ownCache(t)
	for _, kind := range []string{"BF16", "F16", "Q8_0", "Q4_0"} {
		file := filepath.Join(t.TempDir(), "base.gguf")
		check(t, llama.Quantize(testmodel.Path(t, tinyModels[0]), file, kind))
		base := open(t, file, exactOptions[0])
		l := movedLearner(t, base, lm.LoRA{Rank: 8, Alpha: 16, Targets: allTargets})
		tuned := openTuned(t, base, saveRun(t, base, l))
		replies := must(l.Generate(t.Context(), branching()[1:]))(t)
		unchanged := must(tuned.NewLearner(firstTuning))(t)
		t.Cleanup(unchanged.Close)
		sum, n := 0.0, 0.0
		for _, reply := range replies {
			for i, terms := range must(unchanged.Measure(t.Context(), []lm.Sequence{{Prompt: reply.PromptIDs, Reply: reply.IDs}}, 1))(t)[0] {
				sum, n = sum+math.Abs(terms.Logprob-float64(reply.Logprobs[i])), n+1
			}
		}
		atMost(t, kind+": the merged model's distance from the learner", sum/n, 3e-3)
		atMost(t, kind+": libllama's distance on it", openOracle(t, tuned, "").distance(replies), 0.03) // it rounds activations to the weights' type
	}
}

func TestARunAndItsFileAreOneModel(t *testing.T) {
	ownCache(t)
	opts := Options{Device: "cpu", Threads: 1}
	base := must(Open(t.Context(), tinyModels[0], opts))(t)
	t.Cleanup(base.Close)
	l := movedLearner(t, base, firstTuning)
	path, again := saveRun(t, base, l), saveRun(t, base, l)
	if !bytes.Equal(must(os.ReadFile(path))(t), must(os.ReadFile(again))(t)) {
		t.Error("the same weights were saved as different bytes")
	}
	if left := must(os.ReadDir(filepath.Dir(path)))(t); len(left) != 2 {
		t.Errorf("%v was left", left)
	}
	tuned, run := openTuned(t, base, path), must(Open(t.Context(), filepath.Dir(path), opts))(t)
	if run.resident != tuned.resident || tuned.Hash() == base.Hash() || tuned.Info().Threads != 1 {
		t.Errorf("the file gave %+v, and its run %+v", tuned.Info(), run.Info())
	}
	run.Close()

	// The cache is deleted while the model is being trained.
	want := must(tuned.Generate(t.Context(), branching()))(t)
	check(t, os.RemoveAll(os.Getenv("TIPSTER_CACHE")))
	next := must(tuned.NewLearner(secondTuning))(t)
	openTuned(t, tuned, saveRun(t, tuned, next))
	next.Close()
	hash := tuned.Hash()
	tuned.Close()
	if fresh := openTuned(t, base, path); fresh.Hash() != hash || !reflect.DeepEqual(must(fresh.Generate(t.Context(), branching()))(t), want) {
		t.Error("the model changed with the cache")
	}
}

func TestAnAdapterThatIsNotFiniteLeavesTheLastCheckpoint(t *testing.T) {
	m := open(t, tinyModels[0], exactOptions[0])
	l := movedLearner(t, m, firstTuning)
	path := saveRun(t, m, l)
	good := must(os.ReadFile(path))(t)
	weights := l.trainer.Weights()
	weights[len(weights)-1] = float32(math.NaN())
	l.trainer.SetWeights(weights)
	if err := m.SaveTuned(l, path); !errors.Is(err, lm.ErrNotFinite) || !bytes.Equal(good, must(os.ReadFile(path))(t)) {
		t.Errorf("error %v, or the checkpoint changed", err)
	}
}

func TestOpenTunedWantsAnAdapter(t *testing.T) {
	m := open(t, tinyModels[0], exactOptions[0])
	if _, err := m.OpenTuned(t.Context(), filepath.Join(t.TempDir(), "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	if _, err := m.OpenTuned(t.Context(), m.Info().Path); err == nil {
		t.Error("a whole model was taken")
	}
}

func BenchmarkSaveTuned(b *testing.B) {
	m := open(b, testmodel.Small, Options{Threads: 1})
	l, path := movedLearner(b, m, lm.LoRA{Rank: 32, Alpha: 64, Targets: allTargets}), filepath.Join(b.TempDir(), "adapter.gguf")
	for b.Loop() {
		check(b, m.SaveTuned(l, path))
	}
}
