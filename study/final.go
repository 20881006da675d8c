package study

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"tipster/eval"
	"tipster/policy"
	"tipster/run"
	"tipster/task"
	"tipster/teach"
	"tipster/verifier"
)

// entrant is a student and a policy that sit a task's final tests.
type entrant struct {
	student string
	policy  task.Policy
	learned *teach.Learned // of a policy that varies
	replies []*replies     // to each final test
}

// sits reports that the task has final tests.
func (c *Cell) sits() bool { return len(c.finals) > 0 }

func (c *Cell) samples(f *finalTest) int {
	if (&eval.Evaluator{Task: c.Config.Task}).Greedy() {
		return 1
	}
	return f.samples
}

func (c *Cell) hasSat(e *entrant) bool {
	for i, f := range c.finals {
		if e == nil || e.replies[i].missing(c.samples(f)) > 0 {
			return false
		}
	}
	return true
}

func (c *Cell) tested() bool { return c.hasSat(c.entrant) && (!c.givesBase || c.hasSat(c.baseEntrant)) }

// enter finds what a cell with a Result is tested on, and the replies that there are already.
func (p *Plan) enter(ctx context.Context, c *Cell) (err error) {
	if !c.sits() || c.Result == nil {
		return nil
	}
	basePrompt := task.Prompt{Instruction: c.Config.Task.BasePrompt}
	e := &entrant{student: c.endStudent(), policy: basePrompt}
	if !teach.Tunes(c.Config.Method) {
		if e.learned, err = teach.LoadPolicy(c.Config.Out); err != nil {
			return err
		}
		e.policy = e.learned.Policy
	}
	if err := p.findReplies(ctx, c, e); err != nil {
		return err
	}
	if c.entrant = e; !c.givesBase {
		return nil
	}
	e = &entrant{student: c.Config.Settings.Student, policy: basePrompt}
	if err := p.findReplies(ctx, c, e); err != nil {
		return err
	}
	c.baseEntrant = e
	return nil
}

// testConfig is the run that would load the models which an entrant needs, but for a teacher.
func (c *Cell) testConfig(e *entrant) teach.Config {
	config := c.Config
	config.Method, config.Settings.Student, config.Settings.Teacher, config.Settings.Mutator = "fixed", e.student, "", ""
	return config
}

// findReplies names a file by all that its replies depend on, so that cells which differ in none of it
// share one: above all the frozen student under the base prompt.
func (p *Plan) findReplies(ctx context.Context, c *Cell, e *entrant) error {
	config, t := c.testConfig(e), c.Config.Task
	if p.identifier != nil {
		if err := p.identifier(ctx, &config); err != nil {
			return err
		}
	}
	prompt := any(e.policy.ID() + finishedAs(c.Config.Out)) // an ID does not cover a teacher's adapter
	if fixed, ok := e.policy.(task.Prompt); ok {
		prompt = policy.LayOut(t, fixed)
	}
	var rubric string
	if judge, ok := t.Verifier.(verifier.Fingerprinted); ok {
		rubric = judge.Fingerprint()
	}
	student := cmp.Or(config.Hashes[teach.StudentRole], e.student+finishedAs(e.student))
	judge := cmp.Or(config.Hashes[teach.JudgeRole], config.Settings.Judge)
	for _, f := range c.finals {
		key := digest(student, config.Precision, prompt, f.digest, t.Sampling, t.RankLabels,
			t.VerifierName, t.Labels, config.MatchCase, config.LastAnswer, config.PartialCredit, judge, rubric)
		if p.replies[key] == nil {
			found, err := readReplies(filepath.Join(p.options.Out, RepliesFolder, key+".jsonl"), f.rows)
			if err != nil {
				return err
			}
			p.replies[key] = found
		}
		e.replies = append(e.replies, p.replies[key])
	}
	return nil
}

// finishedAs changes whenever the run in dir is carried on. It is "" if there is none.
func finishedAs(dir string) string {
	result, _ := os.ReadFile(filepath.Join(dir, run.ResultFile))
	return string(result)
}

func digest(parts ...any) string {
	text, _ := json.Marshal(parts) // plain data
	sum := sha256.Sum256(text)
	return fmt.Sprintf("%x", sum[:12])
}

// test has a finished cell sit the final tests.
func (p *Plan) test(ctx context.Context, c *Cell, runner Runner) error {
	if err := p.enter(ctx, c); err != nil {
		return err
	}
	for _, e := range []*entrant{c.baseEntrant, c.entrant} {
		if e == nil || c.hasSat(e) {
			continue
		}
		if err := c.sit(ctx, e, runner); err != nil {
			return fmt.Errorf("in the final test: %w", run.AdviseRoom(err))
		}
	}
	return nil
}

func (c *Cell) sit(ctx context.Context, e *entrant, runner Runner) error {
	config := c.testConfig(e)
	if err := runner.Equip(ctx, &config); err != nil {
		return err
	}
	if e.learned != nil {
		if _, _, needed := e.learned.Teacher(); needed && runner.GiveTeacher == nil {
			return errors.New("the policy needs its teacher, and the Runner has no GiveTeacher")
		} else if needed {
			if err := runner.GiveTeacher(ctx, e.learned, config.Settings); err != nil {
				return err
			}
			defer e.learned.UseTeacher(nil)
		}
	}
	if judged, ok := config.Task.Verifier.(verifier.ModelUser); ok {
		judged.UseModel(config.Judge)
	}
	// Every cell has the noise of seed 0, which narrows the paired gains and lets replies be shared.
	evaluator := &eval.Evaluator{Task: config.Task, Student: config.Student, Budget: eval.NewBudget(eval.Limit{}, time.Now)}
	for i, f := range c.finals {
		err := e.replies[i].fill(ctx, evaluator, e.policy, c.samples(f), func(done, all int) {
			if runner.Testing != nil {
				runner.Testing(f.split, done, all)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
