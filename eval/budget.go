package eval

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Limit is what a run may spend: time, or calls to the student. The zero Limit allows anything.
type Limit struct {
	Time  time.Duration
	Calls int
}

// ParseLimit reads a time such as "5m" or a count such as "2000calls". The empty text is no limit.
func ParseLimit(text string) (Limit, error) {
	if text == "" {
		return Limit{}, nil
	}
	if count, ok := strings.CutSuffix(text, "calls"); ok {
		if calls, err := strconv.Atoi(strings.TrimSpace(count)); err == nil && calls > 0 {
			return Limit{Calls: calls}, nil
		}
	} else if span, err := time.ParseDuration(text); err == nil && span > 0 {
		return Limit{Time: span}, nil
	}
	return Limit{}, fmt.Errorf("budget is %q; give a time such as 5m or 1h30m, or a count such as 2000calls", text)
}

// Budget tracks a run against its Limit. It speaks in shares of the limit, so that its users need
// not know whether time or calls are counted. With no limit, every share is 0.
type Budget struct {
	limit Limit
	now   func() time.Time
	start time.Time

	calls int
	stop  float64 // the share past which calls are refused; 0 is none

	// The speed of generated replies, which validation and test are made of. Older ones count less.
	replies, replySeconds float64
}

// NewBudget starts a budget on the given clock.
func NewBudget(limit Limit, now func() time.Time) *Budget {
	return &Budget{limit: limit, now: now, start: now()}
}

// Limited reports whether there is a limit.
func (b *Budget) Limited() bool { return b.limit != Limit{} }

// Timed reports whether the limit is one of time.
func (b *Budget) Timed() bool { return b.limit.Time > 0 }

// Elapsed is the time since the budget started.
func (b *Budget) Elapsed() time.Duration { return b.now().Sub(b.start) }

// Calls is the number of student calls so far.
func (b *Budget) Calls() int { return b.calls }

// Spent is the share of the limit that is gone.
func (b *Budget) Spent() float64 {
	switch {
	case b.Timed():
		return b.Elapsed().Seconds() / b.limit.Time.Seconds()
	case b.Limited():
		return b.Cost(b.calls)
	}
	return 0
}

// Cost is the share of the limit that so many replies would take, at the speed last measured.
func (b *Budget) Cost(replies int) float64 {
	switch {
	case b.Timed():
		return float64(replies) * b.replySeconds / max(b.replies, 1) / b.limit.Time.Seconds()
	case b.Limited():
		return float64(replies) / float64(b.limit.Calls)
	}
	return 0
}

// Buys is the number of replies that a share of the limit pays for.
func (b *Budget) Buys(share float64) int {
	if share <= 0 {
		return 0
	}
	const rounding = 1e-6 // so that Buys(Cost(n)) is n
	return int(min(share/b.Cost(1)+rounding, math.MaxInt32))
}

// Describe gives a share of the limit as a user would write a budget, rounded up.
func (b *Budget) Describe(share float64) string {
	if b.Timed() {
		return (time.Duration(math.Ceil(share*b.limit.Time.Seconds())) * time.Second).String()
	}
	return fmt.Sprintf("%.0fcalls", math.Ceil(share*float64(b.limit.Calls)))
}

// ErrSpent refuses a measurement that would pass the share given to StopAt.
var ErrSpent = errors.New("the budget is spent")

// StopAt makes measurements fail with ErrSpent past a share of the limit. 0 lifts the stop.
func (b *Budget) StopAt(share float64) { b.stop = share }

// Within ends work with ErrSpent when a time limit reaches the share given to StopAt.
func (b *Budget) Within(ctx context.Context, work func(context.Context) error) error {
	if !b.Timed() || b.stop == 0 {
		return work(ctx)
	}
	limited, cancel := context.WithTimeout(ctx, time.Duration(b.stop*float64(b.limit.Time))-b.Elapsed())
	defer cancel()
	err := work(limited)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return ErrSpent
	}
	return err
}

// Share is the part of a time limit that a span takes.
func (b *Budget) Share(span time.Duration) float64 { return span.Seconds() / b.limit.Time.Seconds() }

// ReplyTime is how long so many replies would take, at the speed last measured.
func (b *Budget) ReplyTime(replies int) time.Duration {
	return time.Duration(float64(replies) * b.replySeconds / max(b.replies, 1) * float64(time.Second))
}

func (b *Budget) admit(calls int) error {
	after := b.Spent()
	if !b.Timed() {
		after = b.Cost(b.calls + calls)
	}
	if b.stop > 0 && after > b.stop+1e-9 {
		return ErrSpent
	}
	return nil
}

func (b *Budget) observe(replies int, took time.Duration) {
	const fade = 0.25
	if replies > 0 {
		b.replies, b.replySeconds = fade*b.replies+float64(replies), fade*b.replySeconds+took.Seconds()
	}
}
