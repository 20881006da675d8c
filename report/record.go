package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"tipster/policy"
	"tipster/run"
	"tipster/teach"
)

// record is what a run's folder holds, in any format.
type record struct {
	dir, name string
	manifest
	result      *teach.Result  // nil until the run is finished
	request     *policy.Layout // nil if none is chosen, or the prompt varies
	requestText string
	history
	candidates []*candidate // the base prompt, then by falling evidence
	tested     tested
}

// manifest is the part of run.toml that a report uses.
type manifest struct {
	Format                       int
	Task, Method, Preset, Budget string
	Student, Teacher, Mutator    string
	Judge, Verifier              string
	Seed                         uint64
	Labels                       []string
	BasePrompt                   string  `toml:"base_prompt"`
	MatchCase                    bool    `toml:"match_case"`
	LastAnswer                   bool    `toml:"last_answer"`
	PartialCredit                float64 `toml:"partial_credit"`
	Hashes                       map[string]string
}

func readRecord(ctx context.Context, dir, name string) (r *record, err error) {
	r = &record{dir: dir, name: name}
	if err := r.readManifest(); err != nil {
		return nil, err
	}
	// The result is written last, so once it is seen the other files are whole.
	if _, r.result, err = readJSON[teach.Result](r.path(run.ResultFile)); err != nil {
		return nil, err
	}
	if r.result != nil && r.result.N < 1 {
		return nil, damaged(r.path(run.ResultFile), 1, errors.New("it gives no test rows"))
	}
	text, request, err := readJSON[policy.Layout](r.path(run.RequestFile))
	if err != nil {
		return nil, err
	}
	r.request, r.requestText = request, string(text)
	if err := eachLine(ctx, r.path(run.EventsFile), true, r.addEvent); err != nil {
		return nil, err
	}
	if err := eachLine(ctx, r.path(run.PromptsFile), false, r.addCandidate); err != nil {
		return nil, err
	}
	return r, r.readTested(ctx)
}

func (r *record) tunes() bool { return teach.Tunes(r.Method) }

// sides names what the test sets against each other.
func (r *record) sides() (base, learned key) {
	if r.tunes() {
		return key{"starting student", grey}, key{"tuned student", blue}
	}
	return baseKey, learnedKey
}

func (r *record) path(name string) string { return filepath.Join(r.dir, name) }

func (r *record) readManifest() error {
	path := r.path(run.ManifestFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	err = toml.Unmarshal(text, &r.manifest)
	switch fault, located := errors.AsType[*toml.DecodeError](err); {
	case r.Format > run.Format:
		return fmt.Errorf("%s: %w", path, run.CheckFormat(text))
	case located:
		line, _ := fault.Position()
		return damaged(path, line, err)
	case err != nil:
		return fmt.Errorf("%s is damaged: %w", path, err)
	case r.Format < 1:
		return fmt.Errorf("%s is not a run's, for it names no format", path)
	}
	return nil
}

func (r *record) addCandidate(line []byte) error {
	c := new(candidate)
	if err := json.Unmarshal(line, c); err != nil {
		return err
	}
	if c.ID == "" {
		return errors.New(`it has no "id"`)
	}
	r.candidates = append(r.candidates, c)
	return nil
}

func (r *record) candidateThat(is func(*candidate) bool) *candidate {
	if at := slices.IndexFunc(r.candidates, is); at >= 0 {
		return r.candidates[at]
	}
	return nil
}

func (r *record) base() *candidate { return r.candidateThat(func(c *candidate) bool { return c.Base }) }
func (r *record) chosen() *candidate {
	return r.candidateThat(func(c *candidate) bool { return c.Chosen })
}

// leader is the chosen candidate or, before the choice, the one with the most evidence.
func (r *record) leader() *candidate {
	if chosen := r.chosen(); chosen != nil {
		return chosen
	}
	return r.candidateThat(func(c *candidate) bool { return !c.Base })
}
