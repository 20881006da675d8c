// Package scheduler runs any number of jobs by continuous batching. It touches no tensor.
//
// Jobs start in the order of their prompts, so each shares with the one before it all that it
// shares with any other, and every distinct prefix is computed once. Jobs with one prompt stay one
// sequence until they choose different tokens. A job starts only when the pages that it could need
// are set aside, so none is ever evicted.
package scheduler

import (
	"context"
	"fmt"
	"slices"

	"tipster/engine/paging"
	"tipster/engine/sampler"
)

// Job is a prompt and whatever decides the tokens after it.
type Job struct {
	Prompt    []int32
	MaxTokens int // the most times that Next is called
	Chooser
}

// Chooser decides one sequence's tokens, one at a time.
type Chooser interface {
	Want() sampler.Want
	// Next returns the token to append, or false when the job is done.
	Next(sampler.Logits) (token int32, more bool)
}

// Batch is one forward pass. Spans divide its tokens in order. A span may see tokens that an
// earlier span of the same batch writes.
type Batch struct {
	Tokens  []int32
	Spans   []paging.Span
	Outputs []Output
	// For Slots and Packer: a step for each span, and the states to keep for later batches.
	Steps []Step
	Keep  []Mark
}

// Output asks for the logits after one of a batch's tokens.
type Output struct {
	Row  int
	Want sampler.Want
}

// Runner computes a batch, and answers each of its outputs.
type Runner func(context.Context, Batch) ([]sampler.Logits, error)

// Limits bound the work in hand.
type Limits struct {
	Rows  int // of a batch
	Jobs  int // running at once
	Pages int // of the cache
	Forks int // states kept for prompts that are yet to start; 0 if the runner can share any prefix
	// Private neither reads kept prefixes nor adds to them, as the jobs run on other weights.
	Private bool
}

// PagesWanted is a number of pages with which the cache never holds a job back.
func PagesWanted(jobs []Job, running int) int {
	largest := 0
	for _, job := range jobs {
		largest = max(largest, job.pages(0))
	}
	return largest * min(len(jobs), running+1)
}

// Tokens is the most that the job computes.
func (j Job) Tokens() int { return len(j.Prompt) + j.MaxTokens - 1 }

// pages is the most that the job takes beyond the tokens that it shares.
func (j Job) pages(shared int) int { return paging.Pages(j.Tokens() - shared) }

// Run takes every job to its end, in an empty cache. finished is told of each.
func Run(ctx context.Context, jobs []Job, limits Limits, runner Runner, finished func()) error {
	limits.Private = true
	return NewMemory(limits.Pages, 0).Run(ctx, jobs, limits, runner, finished)
}

// Run is the function Run in a cache that earlier ones have used, whatever the limit on pages.
func (m *Memory) Run(ctx context.Context, jobs []Job, limits Limits, runner Runner, finished func()) (err error) {
	s := &state{Memory: m, limits: limits, finished: finished, waiting: byPrompt(jobs)}
	defer func() {
		if s.pool.Release(s.previous.context); err != nil { // a kept prefix may be half computed
			m.forget()
		}
	}()
	for len(s.waiting) > 0 || len(s.running) > 0 {
		if err := s.admit(); err != nil {
			return err
		}
		batch := s.schedule()
		logits, err := runner(ctx, batch)
		if err != nil {
			return err
		}
		s.advance(logits)
	}
	return nil
}

// Divide cuts jobs into at most n parts that share few prefixes with each other.
func Divide(jobs []Job, n int) [][]Job {
	return slices.Collect(slices.Chunk(byPrompt(jobs), (len(jobs)+n-1)/n))
}

func byPrompt(jobs []Job) []Job {
	return slices.SortedStableFunc(slices.Values(jobs), func(a, b Job) int { return slices.Compare(a.Prompt, b.Prompt) })
}

type state struct {
	*Memory
	limits   Limits
	finished func()
	waiting  []Job
	running  []*sequence // oldest first, so that a prefix is computed before those who share it
	jobs     int
	reserved int // free pages that running jobs may still take
	lastID   int
	forks    []Mark // along the previous prompt
	previous struct {
		prompt   []int32
		context  paging.Context
		sequence *sequence
	}
}

type sequence struct {
	id      int
	at      Mark // the state before pending
	context paging.Context
	pending []int32  // the last tokens of context, not yet computed
	members []member // the first pays for the sequence's pages
	replied bool
}

type member struct {
	Chooser
	reserved int
}

// admit starts jobs until a batch is full or a limit is reached.
func (s *state) admit() error {
	rows := 0
	for _, seq := range s.running {
		rows += len(seq.pending)
	}
	for len(s.waiting) > 0 && s.jobs < s.limits.Jobs {
		job, previous := s.waiting[0], &s.previous
		joins := slices.Equal(job.Prompt, previous.prompt) && !previous.sequence.replied
		from := Mark{Tokens: len(job.Prompt)}
		if !joins {
			from = s.resume(min(paging.CommonPrefix(job.Prompt, previous.prompt), len(job.Prompt)-1)) // its last token gives the logits
		}
		source, recalled := previous.context, false
		if !joins && !s.limits.Private {
			if at, common := s.longest(job.Prompt[:len(job.Prompt)-1]); common > from.Tokens {
				from, source, recalled = Mark{Tokens: common}, s.recall(at), true
			}
		}
		shared := from.Tokens
		switch fits := job.pages(shared) <= s.pool.Free()-s.reserved; {
		case len(s.running) > 0 && (!fits || !joins && rows >= s.limits.Rows):
			return nil
		case !fits && len(s.prefixes) > 0:
			s.dropOldest()
			continue
		case !fits && previous.prompt == nil:
			return fmt.Errorf("a prompt of %d tokens and a reply of up to %d do not fit in the %d tokens of cache that free memory allows; "+
				"shorten them or free some memory", len(job.Prompt), job.MaxTokens, s.pool.Size()*paging.PageTokens)
		case !fits:
			s.pool.Release(previous.context)
			previous.prompt, previous.context, s.forks = nil, paging.Context{}, nil
			continue
		}

		s.waiting, s.jobs, s.reserved = s.waiting[1:], s.jobs+1, s.reserved+job.pages(shared)
		m := member{job.Chooser, job.pages(shared)}
		if joins {
			previous.sequence.members = append(previous.sequence.members, m)
			continue
		}
		seq := s.newSequence(from, s.pool.Share(source, shared))
		if !recalled && !s.limits.Private {
			s.keep(job.Prompt[:shared], source)
		}
		seq.members = []member{m}
		s.markForks(seq, job.Prompt)
		s.extend(seq, job.Prompt[shared:])
		s.running, rows = append(s.running, seq), rows+len(seq.pending)
		s.pool.Release(previous.context)
		previous.prompt, previous.context, previous.sequence = job.Prompt, s.pool.Share(seq.context, len(job.Prompt)), seq
	}
	return nil
}

func (s *state) newSequence(from Mark, context paging.Context) *sequence {
	s.lastID++
	return &sequence{id: s.lastID, at: from, context: context}
}

func (s *state) extend(seq *sequence, tokens []int32) {
	taken := s.pool.Extend(&seq.context, len(tokens))
	seq.pending = tokens
	seq.members[0].reserved -= taken
	s.reserved -= taken
}

// schedule moves pending tokens into a batch. The sequences that it empties lead s.running.
func (s *state) schedule() Batch {
	var batch Batch
	for _, seq := range s.running {
		rows := min(len(seq.pending), s.limits.Rows-len(batch.Tokens))
		if rows == 0 {
			break
		}
		batch.Spans = append(batch.Spans, paging.Span{Context: seq.context, Start: seq.context.Tokens - len(seq.pending), Rows: rows})
		batch.Tokens, seq.pending = append(batch.Tokens, seq.pending[:rows]...), seq.pending[rows:]
		step := Step{seq.at, Mark{seq.id, seq.at.Tokens + rows}}
		batch.Steps, seq.at = append(batch.Steps, step), step.To
		if len(seq.pending) == 0 {
			output := Output{Row: len(batch.Tokens) - 1}
			for _, m := range seq.members {
				output.Want.Merge(m.Want())
			}
			batch.Outputs = append(batch.Outputs, output)
		}
	}
	batch.Keep = s.kept()
	return batch
}

// advance lets each job choose its next token.
func (s *state) advance(logits []sampler.Logits) {
	var running []*sequence
	for i, l := range logits {
		running = append(running, s.branch(s.running[i], l)...)
	}
	s.running = append(running, s.running[len(logits):]...)
}

// branch returns a sequence for each token that seq's members choose. The first takes over its pages.
func (s *state) branch(seq *sequence, logits sampler.Logits) []*sequence {
	seq.replied = true
	var branches []*sequence
	for _, m := range seq.members {
		token, more := m.Next(logits)
		if !more {
			s.jobs, s.reserved = s.jobs-1, s.reserved-m.reserved
			s.finished()
			continue
		}
		i := slices.IndexFunc(branches, func(b *sequence) bool { return b.pending[0] == token })
		if i < 0 {
			i, branches = len(branches), append(branches, s.newSequence(seq.at, seq.context))
			branches[i].pending = []int32{token}
			if i > 0 {
				branches[i].context = s.pool.Share(seq.context, seq.context.Tokens)
			}
		}
		branches[i].members = append(branches[i].members, m)
	}
	if len(branches) == 0 {
		s.pool.Release(seq.context)
	}
	for _, b := range branches {
		s.extend(b, b.pending)
	}
	return branches
}
