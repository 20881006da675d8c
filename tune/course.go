package tune

import (
	"context"

	"github.com/rs/zerolog"

	"tipster/lm"
	"tipster/method"
	"tipster/task"
)

// The validation loss is measured when so many times its rows have been trained on, which keeps it to
// about 3% of the time. The end of an epoch, where overfitting shows, needs fewer.
const rowsPerHeldRow, rowsPerHeldRowAtEpoch = 20, 2

// objective is a loss on replies that are known before training.
type objective interface {
	// replies gives those of a row, or none if it has nothing to train on.
	replies(task.Example) ([]lm.Sequence, error)
	// loss gives that of a batch. With an event, it also accumulates the gradient.
	loss(context.Context, batch, *zerolog.Event) (float64, error)
}

// course trains in shuffled epochs, and keeps the checkpoint with the least validation loss.
type course struct {
	trainer
	objective
	rows    *method.Batches
	epoch   int   // the number of rows
	held    batch // for the validation loss; it may be empty
	dealt   int   // rows so far, with the skipped
	skipped int   // in the first epoch

	checkedAt, bestAt int // in rows dealt
}

// newCourse measures the validation loss on the first of held that have replies.
func newCourse(ctx context.Context, env *method.Env, o objective, train, held []task.Example) (*course, error) {
	c := &course{trainer: trainer{Env: env}, objective: o, epoch: len(train)}
	c.rows = method.NewBatches(train, env.BalanceLabels && len(env.Task.Labels) > 0, env.Evaluator.Seed)
	for i := 0; i < len(held) && len(c.held) < env.ValidationRows; i++ {
		if err := c.add(&c.held, held[i]); err != nil {
			return nil, err
		}
	}
	if len(c.held) == 0 {
		env.Note("There are too few rows for a validation loss, so the last checkpoint is kept.")
		return c, nil
	}
	loss, err := c.loss(ctx, c.held, nil)
	c.trained.LossBefore = &loss
	return c, err
}

// holdOut keeps up to a tenth of rows for the validation loss.
func holdOut(env *method.Env, rows []task.Example) (train, held []task.Example) {
	count := min(env.ValidationRows, len(rows)/10)
	return rows[count:], rows[:count]
}

func (c *course) add(b *batch, row task.Example) error {
	replies, err := c.replies(row)
	if len(replies) > 0 {
		*b = append(*b, item{row, replies})
	}
	return err
}

func (c *course) deal() (b batch, err error) {
	for start := c.dealt; len(b) < c.BatchSize && err == nil && (len(b) == 0 || c.dealt < start+c.epoch); c.dealt++ {
		had := len(b)
		if err = c.add(&b, c.rows.Next(1)[0]); len(b) == had && c.dealt < c.epoch {
			c.skipped++
		}
	}
	return b, err
}

func (c *course) epochs(rows int) float64 { return float64(rows) / float64(c.epoch) }

// Step trains on one batch.
func (c *course) Step(ctx context.Context, event *zerolog.Event) (method.Summary, error) {
	if c.ended() {
		return method.Summary{}, method.ErrDone
	}
	done, before := c.Trainee.Done(), c.dealt
	b, err := c.deal()
	if err != nil {
		return method.Summary{}, err
	}
	if !c.Trainee.FixedSteps {
		done = max(done, c.epochs(before+c.dealt)/2/float64(c.Epochs))
	}
	loss, err := c.loss(ctx, b, event)
	if err == nil {
		err = c.update(ctx, b, done, event.Float64("loss", loss).Float64("epoch", c.epochs(c.dealt)))
	}
	if err != nil {
		return method.Summary{}, err
	}
	c.trained.Epochs = c.epochs(c.dealt)
	since := (c.dealt - c.checkedAt) / max(len(c.held), c.BatchSize)
	if since >= rowsPerHeldRow || since >= rowsPerHeldRowAtEpoch && c.dealt/c.epoch > c.checkedAt/c.epoch {
		err = c.check(ctx, event)
	}
	return method.Summary{Learned: true, Loss: loss, Done: done}, err
}

func (c *course) ended() bool {
	switch {
	case c.Trainee.FixedSteps:
		return false
	case c.epochs(c.dealt) >= float64(c.Epochs):
		c.Note("Training ended after its %d epochs; --set epochs=N, with another --out, allows more.", c.Epochs)
	case c.epochs(c.checkedAt-c.bestAt) >= c.Patience:
		c.Note("Training ended early: the validation loss had not fallen for %.1f epochs.", c.epochs(c.checkedAt-c.bestAt))
	default:
		return false
	}
	return true
}

// check makes a checkpoint, unless an earlier one has a lower validation loss.
func (c *course) check(ctx context.Context, event *zerolog.Event) error {
	var least *float64
	if len(c.held) > 0 {
		loss, err := c.loss(ctx, c.held, nil)
		if err != nil {
			return err
		}
		if event.Float64("validation_loss", loss); c.trained.Loss != nil && loss >= *c.trained.Loss {
			c.checkedAt = c.dealt
			return nil
		}
		least = &loss
	}
	if err := c.checkpoint(ctx); err != nil { // if the budget ended it, Finish checks again
		return err
	}
	c.trained.Loss, c.checkedAt, c.bestAt = least, c.dealt, c.dealt
	return nil
}

// Finish gives the last steps their chance to be the checkpoint.
func (c *course) Finish(ctx context.Context) error {
	if c.skipped > 0 {
		c.Note("%d of the training rows had no reply to train on, and were left out.", c.skipped)
	}
	if c.checkedAt < c.dealt || c.dealt == 0 {
		if err := c.check(ctx, nil); err != nil {
			return err
		}
	}
	if t := c.trained; t.Loss != nil && *t.Loss > *t.LossBefore {
		c.Note("The adapter is worse than none: the validation loss rose from %.3f to %.3f. A lower learning_rate may help.", *t.LossBefore, *t.Loss)
	}
	return nil
}
