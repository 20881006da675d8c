package task

import (
	"fmt"
	"strings"

	"tipster/lm"
)

// Prompt is an instruction and any number of demonstrations.
type Prompt struct {
	Instruction    string
	Demonstrations []Turn
}

// Turn is a worked example, shown as a user turn and the assistant's reply.
type Turn struct {
	Input, Output string
}

// Placement says where a request holds the instruction.
type Placement string

// The placements. The zero value means System.
const (
	System Placement = "system" // as the system turn
	User   Placement = "user"   // at the start of the first user turn
	Raw    Placement = "raw"    // at the start of plain text, with no chat template
)

func parsePlacement(name string) (Placement, error) {
	switch placement := Placement(name); placement {
	case "":
		return System, nil
	case System, User, Raw:
		return placement, nil
	default:
		return "", fmt.Errorf("unknown --placement %q; choose system, user or raw", name)
	}
}

// Input lays out the request for one input. The input always comes last, so that requests with one
// prompt share a prefix.
func (t *Task) Input(p Prompt, input string) lm.Input {
	if t.Placement == Raw {
		return lm.Input{Text: rawText(p, input)}
	}
	messages := make([]lm.Message, 0, 2*len(p.Demonstrations)+2)
	if t.Placement != User && p.Instruction != "" {
		messages = append(messages, lm.Message{Role: lm.System, Content: p.Instruction})
	}
	for _, turn := range p.Demonstrations {
		messages = append(messages,
			lm.Message{Role: lm.User, Content: turn.Input},
			lm.Message{Role: lm.Assistant, Content: turn.Output})
	}
	messages = append(messages, lm.Message{Role: lm.User, Content: input})
	if t.Placement == User {
		messages[0].Content = paragraph(p.Instruction) + messages[0].Content
	}
	return lm.Input{Messages: messages}
}

func rawText(p Prompt, input string) string {
	var text strings.Builder
	text.WriteString(paragraph(p.Instruction))
	for _, turn := range p.Demonstrations {
		text.WriteString(paragraph(turn.Input + "\n" + turn.Output))
	}
	text.WriteString(input + "\n")
	return text.String()
}

func paragraph(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n\n"
}
