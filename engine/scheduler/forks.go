package scheduler

import (
	"slices"

	"tipster/engine/paging"
)

// A runner with no pages can only copy a sequence whole: a recurrent state cannot be rewound, and a
// sliding window forgets. So the points at which later prompts leave a prompt are found before it is
// computed, and the runner keeps a copy at each.

// Mark names the state after a sequence's first Tokens tokens. The zero Mark is that before any token.
type Mark struct{ Sequence, Tokens int }

// Step is where a span starts and ends. It starts from another sequence's mark if it has just forked.
type Step struct{ From, To Mark }

// resume returns the latest state, within the previous prompt's first shared tokens, that a job can start from.
func (s *state) resume(shared int) Mark {
	if s.limits.Forks == 0 && shared > 0 {
		return Mark{s.previous.sequence.id, shared}
	}
	for _, fork := range slices.Backward(s.forks) {
		if fork.Tokens <= shared {
			return fork
		}
	}
	return Mark{}
}

// markForks replaces the forks past a new sequence's start with those of its own prompt. If there
// are too many the earliest stay, and the jobs that wanted a later one compute some tokens again.
func (s *state) markForks(seq *sequence, prompt []int32) {
	if s.limits.Forks == 0 {
		return
	}
	s.forks = slices.DeleteFunc(s.forks, func(fork Mark) bool { return fork.Tokens > seq.at.Tokens })
	var points []int
	for _, job := range s.waiting {
		common := paging.CommonPrefix(prompt, job.Prompt)
		if common <= seq.at.Tokens {
			break
		}
		if point := min(common, len(job.Prompt)-1); point > seq.at.Tokens {
			points = append(points, point)
		}
	}
	slices.Sort(points)
	points = slices.Compact(points)
	for _, point := range points[:min(len(points), s.limits.Forks-len(s.forks))] {
		s.forks = append(s.forks, Mark{seq.id, point})
	}
}

// kept lists the states that a later batch may start from. A runner that can share any prefix is
// told only of the previous prompt.
func (s *state) kept() []Mark {
	if s.limits.Forks == 0 {
		if len(s.waiting) == 0 {
			return nil
		}
		return []Mark{s.previous.sequence.at}
	}
	marks := slices.Clone(s.forks)
	for _, seq := range s.running {
		marks = append(marks, seq.at)
	}
	return marks
}

// PagesUsual is a number of pages that fits any job, and seldom holds one back. It counts on
// sharing, so it suits a cache that costs time and memory even where it is empty.
func PagesUsual(jobs []Job, running int) int {
	unshared := 0
	var previous []int32
	for _, job := range byPrompt(jobs) {
		unshared += job.pages(min(paging.CommonPrefix(job.Prompt, previous), len(job.Prompt)-1))
		previous = job.Prompt
	}
	return min(unshared, PagesWanted(jobs, 0)+2*running*unshared/len(jobs))
}
