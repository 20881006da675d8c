package teach

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"tipster/eval"
	"tipster/lm"
	"tipster/policy"
	"tipster/run"
	"tipster/task"
	"tipster/verifier"
)

// manifest is run.toml.
type manifest struct {
	Format int `toml:"format"`
	Settings
	Hashes  map[string]string `toml:"hashes"` // of the saved splits, and of the models
	Sources []task.Source     `toml:"sources,omitempty"`
}

// The keys of the hashes that are neither a split's nor a model's.
const rubricHash, promptHash, programHash = "rubric", "prompt", "program"

// describe works out the manifest, which identifies the run.
func (l *lesson) describe() error {
	t := l.Task
	m := manifest{Format: run.Format, Settings: l.Settings, Sources: t.Sources}
	m.Verifier, m.Labels, m.BasePrompt, m.Placement = t.VerifierName, t.LabelSetting, t.BasePrompt, string(t.Placement)
	m.Hashes = map[string]string{}
	given := map[string]string{StudentRole: hashOf(l.Student), TeacherRole: hashOf(l.Teacher), MutatorRole: hashOf(l.Mutator), JudgeRole: hashOf(l.Judge)}
	for _, role := range m.Roles() {
		if role.Needed {
			m.Hashes[role.Name] = cmp.Or(given[role.Name], l.Hashes[role.Name])
		} else {
			*role.Model = ""
		}
	}
	if judge, ok := t.Verifier.(verifier.Fingerprinted); ok {
		m.Hashes[rubricHash] = judge.Fingerprint()
	}
	if command, ok := strings.CutPrefix(t.VerifierName, "exec:"); ok {
		m.Hashes[programHash] = hashProgram(command)
	}
	if l.PromptFile != "" {
		prompt, err := policy.ReadPrompt(l.PromptFile)
		if err != nil {
			return err
		}
		m.Hashes[promptHash] = prompt.ID()
	}
	// Large splits take seconds to hash, and looking at an empty folder has no need of it.
	hashSplits := sync.OnceValue(func() (err error) {
		for name, examples := range splitsOf(t) {
			if m.Hashes[name], err = hashSplit(examples); err != nil {
				break
			}
		}
		return err
	})
	l.plan.Manifest = func() ([]byte, error) {
		if err := hashSplits(); err != nil {
			return nil, err
		}
		return toml.Marshal(m)
	}
	l.plan.Compare = func(stored []byte) (run.Comparison, error) {
		if err := hashSplits(); err != nil {
			return run.Comparison{}, err
		}
		return m.compare(stored, t.Labels, map[string]bool{promptHash: l.FollowsPrompt, StudentRole: l.FollowsStudent})
	}
	return nil
}

func hashOf[Model any](model Model) string {
	if hashed, ok := any(model).(lm.Hashed); ok {
		return hashed.Hash()
	}
	return ""
}

func (m manifest) compare(storedText []byte, labelNames []string, follows map[string]bool) (c run.Comparison, err error) {
	stored := manifest{Settings: Defaults()} // a setting newer than the stored run counts as its default
	if err := toml.Unmarshal(storedText, &stored); err != nil {
		return c, err
	}
	if sizes, alike := m.compareLimits(stored.Settings); alike && slices.Min(sizes) >= 0 {
		stored.Budget, stored.Steps, c.Raised = m.Budget, m.Steps, slices.Max(sizes) > 0
	}
	if slices.Equal(stored.Labels, labelNames) { // their numbers show in the splits' hashes
		stored.Labels = m.Labels
	}
	if hash := m.Hashes[StudentRole]; follows[StudentRole] && hash != "" && hash == stored.Hashes[StudentRole] {
		stored.Student = m.Student // it has moved
	}
	was := stored.fields()
	for i, now := range m.fields() {
		if was[i].String() != now.String() && !slices.Contains(incidental, now.key) {
			c.Differences = append(c.Differences, fmt.Sprintf("%s was %v and is now %v", now.key, was[i], now))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Hashes)) {
		was, now := stored.Hashes[name], m.Hashes[name]
		if was == "" || now == "" || was == now {
			continue
		}
		if follows[name] {
			c.Supersedes, c.Raised = true, false
		} else {
			c.Differences = append(c.Differences, changed(name))
		}
	}
	return c, nil
}

func changed(hash string) string {
	switch hash {
	case "train", "validation", "test":
		return "the " + hash + " data has changed"
	case rubricHash, promptHash:
		return "the " + hash + " file has changed"
	case programHash: // mending a crash must not cost the run
		return fmt.Sprintf("the verifier's program has changed (if it scores as it did, remove the line %q from %s to go on)", programHash, run.ManifestFile)
	}
	return "the " + hash + " model has changed"
}

// compareLimits compares the time, the calls and the steps with another run's, if it limits the same of them.
func (s *Settings) compareLimits(other Settings) (sizes []int, alike bool) {
	limits := func(s Settings) []int64 {
		limit, _ := eval.ParseLimit(s.Budget) // one that cannot be read limits nothing
		return []int64{int64(limit.Time), int64(limit.Calls), int64(*cmp.Or(s.Steps, new(-1))) + 1}
	}
	was := limits(other)
	for i, now := range limits(*s) {
		if (now == 0) != (was[i] == 0) {
			return nil, false
		}
		sizes = append(sizes, cmp.Compare(now, was[i]))
	}
	return sizes, true
}
