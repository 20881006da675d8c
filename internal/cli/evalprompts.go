package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"tipster/policy"
	"tipster/task"
	"tipster/teach"
)

const (
	promptFlag     = "prompt"
	promptFileFlag = "prompt-file"
	runFlag        = "run"
)

// contender is one of the prompts that eval compares.
type contender struct {
	flag, value string // as given; both are empty for the base prompt
	policy      task.Policy
	learned     *teach.Learned // of a --run
	student     string         // of a --run that tuned one: what it learned is that student
}

// contenders keeps the order in which prompts were given, across their three flags.
type contenders []contender

func (all *contenders) flags() []cli.Flag {
	flag := func(name, usage string) cli.Flag {
		return &cli.GenericFlag{Name: name, Usage: usage + " (may be repeated)", Value: &contenderFlag{name, all}}
	}
	return []cli.Flag{
		flag(promptFlag, "score the prompt `TEXT`, which may be empty"),
		flag(promptFileFlag, "score the prompt in `FILE`: text, or a run's request.json"),
		flag(runFlag, "score what the run in the folder `RUN` learned"),
	}
}

type contenderFlag struct {
	name string
	all  *contenders
}

func (f *contenderFlag) String() string { return "" }

func (f *contenderFlag) Set(value string) error {
	*f.all = append(*f.all, contender{flag: f.name, value: value})
	return nil
}

// read fills in the policies. One that needs a teacher does not have it yet.
func (all contenders) read() (err error) {
	for i := range all {
		switch c := &all[i]; c.flag {
		case promptFlag:
			c.policy = task.Prompt{Instruction: c.value}
		case promptFileFlag:
			c.policy, err = policy.ReadPrompt(c.value)
		case runFlag:
			if c.learned, err = teach.LoadPolicy(c.value); err == nil {
				c.policy = c.learned.Policy
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keepShots cuts each prompt to its first demonstrations.
func (all contenders) keepShots(shots int) error {
	if shots < 0 {
		return fmt.Errorf("--shots is %d; it must be at least 0", shots)
	}
	for i, c := range all {
		prompt, fixed := c.policy.(task.Prompt)
		if !fixed {
			return fmt.Errorf("--shots shortens a fixed prompt, but that of %s varies with the input", c.value)
		}
		prompt.Demonstrations = prompt.Demonstrations[:min(shots, len(prompt.Demonstrations))]
		all[i].policy = prompt
	}
	return nil
}

// firstRun is nil if there is no --run.
func (all contenders) firstRun() *teach.Learned {
	for _, c := range all {
		if c.learned != nil {
			return c.learned
		}
	}
	return nil
}

// runFolder is the run that the prompt came from, if any. A run's prompt file counts.
func (c contender) runFolder() string {
	if c.flag == runFlag {
		return c.value
	}
	if c.flag == promptFileFlag {
		return runOfPrompt(c.value)
	}
	return ""
}

// describe starts the contender's result.
func (c contender) describe() promptResult {
	var result promptResult
	if c.flag != promptFlag {
		result.Source = c.value
	}
	switch p := c.policy.(type) {
	case task.Prompt:
		result.Prompt, result.Shots, result.Layout = p.Instruction, len(p.Demonstrations), p.DescribeLayout()
	case fmt.Stringer:
		result.Prompt = p.String()
	}
	return result
}
