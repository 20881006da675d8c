package policy

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"tipster/task"
)

// Shot is a demonstration, with what retrievers know of its problem.
type Shot struct {
	task.Turn
	Stratum string `json:"stratum,omitempty"` // its label, or for Countdown how many numbers it has
	Numbers []int  `json:"nums,omitempty"`
	Target  string `json:"target,omitempty"` // Countdown only
}

// Retrieval is a prefix, and a pool from which so many demonstrations follow it.
type Retrieval struct {
	Prefix task.Prompt `json:"prefix"`
	Shots  int         `json:"shots"`
	Pool   []Shot      `json:"pool"`
}

// With gives the prefix followed by some of the pool.
func (r Retrieval) With(chosen []int) task.Prompt {
	prompt := r.Prefix
	prompt.Demonstrations = slices.Clone(prompt.Demonstrations)
	for _, i := range chosen {
		prompt.Demonstrations = append(prompt.Demonstrations, r.Pool[i].Turn)
	}
	return prompt
}

// prompts lets choose pick among the demonstrations that would not give an example's answer away.
func (r Retrieval) prompts(examples []task.Example, choose func(e task.Example, allowed []int) []int) []task.Prompt {
	prompts := make([]task.Prompt, len(examples))
	for x, example := range examples {
		prompts[x] = r.With(choose(example, r.Others(example)))
	}
	return prompts
}

// Others lists the demonstrations that are of none of the examples.
func (r Retrieval) Others(examples ...task.Example) []int {
	others := make([]int, 0, len(r.Pool))
	for i, shot := range r.Pool {
		if !slices.ContainsFunc(examples, func(e task.Example) bool { return e.Input == shot.Input }) {
			others = append(others, i)
		}
	}
	return others
}

// Draw picks Shots of the allowed at random, the strata taking turns, and shuffles them.
func (r Retrieval) Draw(allowed []int, random *rand.Rand) []int {
	var chosen []int
	left := slices.Clone(allowed)
	random.Shuffle(len(left), func(i, j int) { left[i], left[j] = left[j], left[i] })
	for len(chosen) < r.Shots && len(left) > 0 {
		taken := map[string]bool{}
		left = slices.DeleteFunc(left, func(i int) bool {
			if stratum := r.Pool[i].Stratum; !taken[stratum] && len(chosen) < r.Shots {
				taken[stratum], chosen = true, append(chosen, i)
				return true
			}
			return false
		})
	}
	random.Shuffle(len(chosen), func(i, j int) { chosen[i], chosen[j] = chosen[j], chosen[i] })
	return chosen
}

// Drawn shows each input its own random demonstrations, the same ones every time.
type Drawn struct {
	Retrieval
	Seed uint64 `json:"seed,string"`
}

// Prompts implements task.Policy.
func (d *Drawn) Prompts(_ context.Context, examples []task.Example) ([]task.Prompt, error) {
	return d.prompts(examples, func(e task.Example, allowed []int) []int {
		return d.Draw(allowed, rand.New(rand.NewPCG(d.Seed, e.ID)))
	}), nil
}

// ID implements task.Policy.
func (d *Drawn) ID() string { return Digest(d) }

// Kind implements Varying.
func (*Drawn) Kind() string { return "drawn" }

func (d *Drawn) String() string {
	return fmt.Sprintf("%s\nThen, for each input, %d of %d demonstrations at random.", d.Prefix.Instruction, d.Shots, len(d.Pool))
}
