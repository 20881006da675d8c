package search

import (
	"fmt"
	"slices"
	"strings"

	"tipster/lm/draft"
	"tipster/task"
)

// brief is what the mutator is told for one text.
type brief struct {
	parent              *member
	own                 string // the instruction to change
	first, second, best string // others to draw on
	rows                []shownRow
	critique            string
	opener              string // the first words of the text, if they are written for it
}

func briefOn(parent *member) brief { return brief{parent: parent, own: parent.text} }

// shownRow is a problem for the mutator to read, with the student's reply if that was wrong.
type shownRow struct{ input, wanted, reply, feedback string }

func showRow(e task.Example) shownRow {
	if len(e.Numbers) > 0 { // the rest of the input is the same in every problem
		return shownRow{
			input:  fmt.Sprintf("Reach %s with + - * / and each of %v once.", e.Target, e.Numbers),
			wanted: "an expression between <answer> and </answer>",
		}
	}
	return shownRow{input: e.Input, wanted: e.Target}
}

// script lays a request out with what all requests share first, so that it is computed once. A small
// mutator is steered: it sees the job done for other tasks, and its reply is opened and cut for it.
func (m *mutator) script(op operator, lessons []lesson, b brief) draft.Script {
	if !m.Steer {
		question := fmt.Sprintf("%s\n\n%s\n\nGive your result between <%s> and </%[3]s>.", op.ask, m.card(op, b, m.Task.Labels), op.tag)
		// It may think aloud before the tags.
		return draft.Script{Messages: draft.Ask(question), Parts: []draft.Part{{Stops: []string{"</" + op.tag + ">"}, Tokens: 2 * m.TipTokens}}}
	}
	pieces := []string{op.ask}
	for _, l := range lessons {
		answer := l.better
		if op == criticize {
			answer = l.critique
		}
		pieces = append(pieces, m.card(op, l.brief, l.labels)+"\n"+op.lead+" "+answer)
	}
	pieces = append(pieces, "Now do this one.")
	if !m.oneWord() { // where any reply will do, instructions run on until they are cut off
		pieces[len(pieces)-1] += fmt.Sprintf(" Use fewer than %d words.", max(5, m.TipTokens/2))
	}
	pieces = append(pieces, m.card(op, b, m.Task.Labels))
	reply := draft.Part{Lead: strings.TrimSpace(op.lead + " " + b.opener), Stops: []string{"\n"}, Tokens: m.TipTokens}
	if op != criticize && strings.Contains(b.own, "\n") { // its rewrite may have several lines too
		reply.Stops = []string{"\nAnswers:", "\nInstruction:"}
	}
	return draft.Script{Messages: draft.Ask(strings.Join(pieces, "\n\n")), Parts: []draft.Part{reply}}
}

// card fills in an operator's card in one pass, so that a text that looks like a placeholder stays text.
func (m *mutator) card(op operator, b brief, labels []string) string {
	var rows []string
	for _, row := range b.rows {
		for _, line := range [][2]string{{"Input:", row.input}, {wrongReply, row.reply}, {"Feedback:", row.feedback}, {"Right reply:", row.wanted}} {
			if line[1] != "" {
				rows = append(rows, line[0]+" "+draft.Excerpt(line[1], m.excerpt))
			}
		}
	}
	card := strings.NewReplacer("{own}", b.own, "{first}", b.first, "{second}", b.second, "{best}", b.best,
		"{rows}", strings.Join(rows, "\n"), "{critique}", b.critique).Replace(op.card)
	if len(labels) > 0 {
		card = "Answers: " + draft.Excerpt(draft.Either(labels), 4*m.excerpt) + "\n" + card
	}
	return card
}

// lessonsShown in one request are drawn afresh for each call, which varies what the mutator writes.
const lessonsShown = 3

func (m *mutator) oneWord() bool {
	return len(m.Task.Labels) > 0 && !slices.ContainsFunc(m.Task.Labels, func(label string) bool { return strings.Contains(label, " ") })
}

func (m *mutator) drawLessons() (drawn []lesson) {
	lessons := textLessons
	if m.oneWord() {
		lessons = oneWordLessons
	}
	for _, i := range m.Random.Perm(len(lessons))[:lessonsShown] {
		drawn = append(drawn, lessons[i])
	}
	return drawn
}

// nextOpener gives the openers in turn. It skips one at each call, or a place in a batch would always get the same.
func (m *mutator) nextOpener() string {
	openers := textOpeners
	if m.oneWord() {
		openers = oneWordOpeners
	}
	m.opened++
	return openers[(m.opened-1+int(m.calls))%len(openers)]
}

// withLabelLine ends a prompt of the first population with the line quoted from PRL's Appendix E.
func (m *mutator) withLabelLine(text string) string {
	if !m.LabelLine || len(m.Task.Labels) == 0 {
		return text
	}
	line := task.LabelOnlyLine(m.Task.Labels)
	return strings.TrimSuffix(text, line) + line
}
