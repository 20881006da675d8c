package task

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tipster/lm"
	"tipster/task/table"
	"tipster/verifier"
)

// chatReader turns chats into inputs, and counts what the user should hear of.
type chatReader struct {
	layout
	systems            map[int]string // by line
	transcripts, spare int            // rows with several turns; rows whose last reply is not the target
}

// read replaces an input that is a chat with the turns before its last reply.
func (r *chatReader) read(c *verifier.Case, row table.Row) error {
	column := r.input.columns[0]
	turns, err := table.ParseChat(row.Cells[column])
	if err != nil {
		return err
	}
	var system []string
	for len(turns) > 0 && (turns[0].Role == lm.System || turns[0].Role == "developer") {
		system, turns = append(system, strings.TrimSpace(turns[0].Content)), turns[1:]
	}
	r.systems[row.Line] = strings.Join(system, "\n\n")
	if last := len(turns) - 1; last >= 0 && turns[last].Role == lm.Assistant {
		if turns = turns[:last]; r.target != column {
			r.spare++
		}
	} else if r.target == column {
		return errors.New("the chat does not end with an assistant turn, so it has no target; add one, or give --target a column")
	}
	if !slices.ContainsFunc(turns, func(turn lm.Message) bool { return turn.Role == lm.User }) {
		return errors.New("the chat has no user turn, so it has no input")
	}
	cells := slices.Clone(row.Cells)
	if cells[column] = strings.TrimSpace(turns[0].Content); len(turns) > 1 {
		cells[column] = transcript(turns)
		r.transcripts++
	}
	c.Input = r.input.fill(cells)
	return nil
}

func transcript(turns []lm.Message) string {
	paragraphs := make([]string, len(turns))
	for i, turn := range turns {
		paragraphs[i] = turn.Role + ": " + strings.TrimSpace(turn.Content)
	}
	return strings.Join(paragraphs, "\n\n")
}

func (r *chatReader) notes(file *table.Table) (notes []string) {
	if r.transcripts > 0 {
		notes = append(notes, fmt.Sprintf("%s: %d chats have several turns, and are given to the student as a transcript in one user turn", file.Path, r.transcripts))
	}
	if r.spare > 0 {
		notes = append(notes, fmt.Sprintf("%s: the last assistant turn of %d chats is not used", file.Path, r.spare))
	}
	return notes
}

// lastReply is empty unless the chat ends with an assistant turn.
func lastReply(cell string) string {
	turns, err := table.ParseChat(cell)
	if err != nil || turns[len(turns)-1].Role != lm.Assistant {
		return ""
	}
	return strings.TrimSpace(turns[len(turns)-1].Content)
}

func endsWithReply(file *table.Table, column int) bool {
	return slices.ContainsFunc(file.Rows, func(row table.Row) bool { return lastReply(row.Cells[column]) != "" })
}

// placeSystemMessages makes a system message that all chats share the base prompt. Messages that
// differ say something about their rows, so each opens its own input.
func (l *loader) placeSystemMessages() {
	var all []string
	for _, systems := range l.systems {
		all = slices.AppendSeq(all, maps.Values(systems))
	}
	switch messages := slices.Compact(all); {
	case len(messages) == 0 || len(messages) == 1 && messages[0] == "":
	case len(messages) > 1 || l.inputsOnly && len(all) == 1 && messages[0] != l.spec.BasePrompt:
		l.notef("the chats have system messages of their own, so each is put at the start of its input")
		for split, systems := range l.systems {
			for i := range l.given[split] {
				e := &l.given[split][i]
				e.Input = paragraph(systems[e.Row]) + e.Input
				e.ID = NewExample(e.Case).ID
			}
		}
	case l.inputsOnly || l.spec.BasePrompt != "" && l.spec.BasePrompt != messages[0]:
		l.notef("the system message that all chats share, %.80q, gives way to the task's prompt", messages[0])
	default:
		l.spec.BasePrompt = messages[0]
		l.notef("base prompt: the system message that all chats share, %.80q", messages[0])
	}
}
