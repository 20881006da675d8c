package search

import (
	"regexp"
	"slices"
	"strings"

	"tipster/lm/draft"
	"tipster/task"
	"tipster/verifier"
)

// rewrite is a prompt proposed in place of its parent.
type rewrite struct {
	parent *member
	text   string
	turns  []task.Turn
}

const (
	fewestBytes = 4  // in a text worth trying
	quoteBytes  = 24 // an input this long is not in an instruction by chance
	loopWords   = 4  // so many words, said three times over, are a loop
)

// read gives the text that was asked for, or nothing if the reply is not one.
func (m *mutator) read(op operator, b brief, script draft.Script, reply draft.Text) string {
	text := reply.Text
	if !m.Steer {
		opening := "<" + op.tag + ">"
		if at := strings.LastIndex(text, opening); at >= 0 && reply.Stop != "" {
			text = strings.TrimSpace(text[at+len(opening):])
		} else {
			text = ""
		}
	}
	whole := strings.TrimSpace(b.opener + " " + text)
	if strings.IndexAny(text, ",:;") == 0 {
		whole = b.opener + text
	}
	switch {
	case reply.CutOff, reply.Stop == "\n" && strings.HasSuffix(text, ":"): // a list was to follow
		m.tally.tooLong++
	case len(text) < fewestBytes || loops(text) || echoes(whole, script.Messages[0].Content, op, b):
		m.tally.unfit++
	default:
		return whole
	}
	return ""
}

// echoes reports that a text is a piece of the question, or holds its words. A piece of an
// instruction is a fair rewrite of it.
func echoes(text, question string, op operator, b brief) bool {
	given := strings.Join([]string{b.own, b.first, b.second, b.best}, "\n")
	copied := func(mark string) bool { return strings.Contains(text, mark) && !strings.Contains(given, mark) }
	return strings.Contains(question, text) && !strings.Contains(given, text) ||
		slices.ContainsFunc([]string{op.ask[:2*quoteBytes], "Instruction:", newInstruction, wrongReply}, copied)
}

func loops(text string) bool {
	words, said := strings.Fields(strings.ToLower(text)), map[string]int{}
	for i := range max(0, len(words)-loopWords+1) {
		said[strings.Join(words[i:i+loopWords], " ")]++
	}
	// A long text may fairly repeat a phrase, so most of it must be repeats.
	return len(words) >= 3*loopWords && 2*len(said) < len(words)-loopWords+1
}

// quotedIn reports that an instruction is about one of the rows shown, and not about the task.
func (b brief) quotedIn(text string) bool {
	return slices.ContainsFunc(b.rows, func(row shownRow) bool {
		input := squeeze(row.input)
		return len(input) >= quoteBytes && strings.Contains(squeeze(text), input) && !strings.Contains(squeeze(b.own), input)
	})
}

func squeeze(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), "")) }

var (
	inlineExample = regexp.MustCompile(`(?i)(?:\b(?:for )?examples?(?: \d+)?[:,]\s*)?\b(?:input|text|sentence|question|q):`)
	inlineAnswer  = regexp.MustCompile(`(?i)\b(?:output|label|answer|reply|a):`)
)

// liftExamples turns the examples that end an instruction into demonstrations, as far as there is
// room. Left inline, a small student copies their layout.
func (m *mutator) liftExamples(r rewrite) rewrite {
	pieces := inlineExample.Split(r.text, -1)
	if !m.Steer && m.shots == 0 || len(pieces) < 2 || inlineExample.MatchString(r.parent.text) {
		return r
	}
	turns := slices.Clone(r.turns)
	for _, piece := range pieces[1:] {
		sides := inlineAnswer.Split(piece, 2)
		if len(sides) < 2 {
			return r
		}
		turn := task.Turn{Input: strings.Trim(sides[0], " \n\","), Output: strings.Trim(sides[1], " \n\"")}
		if len(m.Task.Labels) > 0 {
			verdict, _ := m.Task.Verifier.Verify(verifier.Case{Target: m.Task.Labels[0]}, turn.Output) // no label, no turn
			turn.Output = verdict.Label
		}
		if len(turns) < m.shots && turn.Input != "" && turn.Output != "" && !slices.Contains(turns, turn) {
			turns = append(turns, turn)
		}
	}
	return rewrite{r.parent, strings.TrimSpace(pieces[0]), turns}
}
