package task

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"tipster/lm"
)

// Policy chooses a prompt for each input: it is a fixed Prompt, a router, a retriever or a teacher.
type Policy interface {
	// Prompts gives a prompt for each example. It must not look at their answers.
	Prompts(ctx context.Context, examples []Example) ([]Prompt, error)
	// ID is a short name that depends on what the policy is, and on nothing else.
	ID() string
}

// Prompt is an instruction and any number of demonstrations.
type Prompt struct {
	Instruction    string    `json:"instruction"`
	Demonstrations []Turn    `json:"demonstrations,omitempty"`
	Placement      Placement `json:"placement,omitempty"` // empty: the task's
	Frame          Frame     `json:"frame,omitzero"`
}

// InputMark is where the input goes in an exported request.
const InputMark = "{input}"

// Frame is text that goes around the input, and around that of each demonstration.
type Frame struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// Turn is a worked example, shown as a user turn and the assistant's reply.
type Turn struct {
	Input  string `json:"input"`
	Output string `json:"output"`
}

// Prompts makes a Prompt the Policy that never varies.
func (p Prompt) Prompts(_ context.Context, examples []Example) ([]Prompt, error) {
	return slices.Repeat([]Prompt{p}, len(examples)), nil
}

// ID depends on the prompt's content alone.
func (p Prompt) ID() string {
	description := fmt.Sprintf("{%q %q}%s", p.Instruction, p.Demonstrations, p.Placement)
	if p.Frame != (Frame{}) {
		description += fmt.Sprintf("%q", p.Frame)
	}
	return Digest(description)
}

// DescribeLayout says what a reader of the instruction and the demonstrations would not expect, if anything.
func (p Prompt) DescribeLayout() string {
	var sentences []string
	if p.Placement == Each {
		sentences = append(sentences, "The instruction opens every user turn.")
	}
	if p.Frame != (Frame{}) {
		sentences = append(sentences, fmt.Sprintf("Each input is written as: %s", strings.ReplaceAll(p.Frame.around(InputMark), "\n", `\n`)))
	}
	return strings.Join(sentences, " ")
}

// Digest makes a policy's ID from a text that describes it.
func Digest(description string) string {
	sum := sha256.Sum256([]byte(description))
	return hex.EncodeToString(sum[:8])
}

// Policies lists values of one kind of policy as policies.
func Policies[P Policy](list []P) []Policy {
	policies := make([]Policy, len(list))
	for i, policy := range list {
		policies[i] = policy
	}
	return policies
}

// Placement says where a request holds the instruction.
type Placement string

// The placements. The zero value means System.
const (
	System Placement = "system" // as the system turn
	User   Placement = "user"   // at the start of the first user turn
	Each   Placement = "each"   // at the start of every user turn
	Raw    Placement = "raw"    // at the start of plain text, with no chat template
)

func parsePlacement(name string) (Placement, error) {
	switch placement := Placement(name); placement {
	case "":
		return System, nil
	case System, User, Each, Raw:
		return placement, nil
	default:
		return "", fmt.Errorf("unknown --placement %q; choose system, user, each or raw", name)
	}
}

// Input lays out the request for one input. The input always comes last, so that requests with one
// prompt share a prefix.
func (t *Task) Input(p Prompt, input string) lm.Input {
	placement := cmp.Or(p.Placement, t.Placement)
	if placement == Raw {
		return lm.Input{Text: rawText(p, input)}
	}
	messages := make([]lm.Message, 0, 2*len(p.Demonstrations)+2)
	if placement == Each {
		p.Frame.Before = paragraph(p.Instruction) + p.Frame.Before
	} else if placement != User && p.Instruction != "" {
		messages = append(messages, lm.Message{Role: lm.System, Content: p.Instruction})
	}
	for _, turn := range p.Demonstrations {
		messages = append(messages,
			lm.Message{Role: lm.User, Content: p.Frame.around(turn.Input)},
			lm.Message{Role: lm.Assistant, Content: turn.Output})
	}
	messages = append(messages, lm.Message{Role: lm.User, Content: p.Frame.around(input)})
	if placement == User {
		messages[0].Content = paragraph(p.Instruction) + messages[0].Content
	}
	return lm.Input{Messages: messages}
}

func (f Frame) around(input string) string { return f.Before + input + f.After }

func rawText(p Prompt, input string) string {
	var text strings.Builder
	text.WriteString(paragraph(p.Instruction))
	for _, turn := range p.Demonstrations {
		text.WriteString(paragraph(p.Frame.around(turn.Input) + "\n" + turn.Output))
	}
	text.WriteString(p.Frame.around(input) + "\n")
	return text.String()
}

func paragraph(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n\n"
}
