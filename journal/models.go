package journal

import (
	"context"
	"errors"
	"fmt"

	"tipster/lm"
)

// Writer keeps the replies of a model that proposes prompts. A proposal stands whatever words asked
// for it, so a release that rewords its requests can still resume.
func (j *Journal) Writer(model lm.Generator) lm.Generator { return writer{j, model} }

type writer struct {
	journal *Journal
	model   lm.Generator
}

// written is replies or, as methods go on after one, a refusal.
type written struct {
	Replies []lm.Reply
	Refused int
	Cause   string
}

func (w writer) Generate(ctx context.Context, requests []lm.Request) ([]lm.Reply, error) {
	answer, err := Keep(ctx, w.journal, fmt.Sprint("write ", len(requests)), func(ctx context.Context) (written, error) {
		replies, err := w.model.Generate(ctx, requests)
		if fault, refused := errors.AsType[*lm.RequestError](err); refused {
			return written{Refused: fault.Index, Cause: fault.Err.Error()}, nil
		}
		return written{Replies: replies}, err
	})
	if answer.Cause != "" && err == nil {
		err = &lm.RequestError{Index: answer.Refused, Err: errors.New(answer.Cause)}
	}
	return answer.Replies, err
}
