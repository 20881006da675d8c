package rlloop

import (
	"cmp"
	"regexp"
	"strings"

	"tipster/lm"
	"tipster/lm/draft"
	"tipster/method"
)

const (
	thinkOpen, thinkClose   = "<think>", "</think>"
	answerOpen, answerClose = "<answer>", "</answer>"

	askToThink  = "First reason about the request between " + thinkOpen + " and " + thinkClose + ". Then give your final answer between " + answerOpen + " and " + answerClose + ", and write nothing else."
	askToAnswer = "Give your final answer between " + answerOpen + " and " + answerClose + ", and write nothing else."
	askToRefine = "A language model is given the prompt below to carry out this task: {task}. Refine the prompt so that the model does the task better. Your answer is the new prompt.\n\nPrompt: {base}"
)

var (
	answerTag        = regexp.MustCompile(`(?s)<answer>(.*?)</answer>`)
	reasonedAnswer   = regexp.MustCompile(`(?s)^<think>.*</think>\s*<answer>.*</answer>$`)
	unreasonedAnswer = regexp.MustCompile(`(?s)^<answer>.*</answer>$`)
)

// tagFormat is PRL's reply: reasoning in think tags, unless that is turned off, then a prompt in answer tags.
type tagFormat struct{ *method.Env }

func (f tagFormat) tags() []string {
	if !f.Think {
		return []string{answerOpen, answerClose}
	}
	return []string{thinkOpen, thinkClose, answerOpen, answerClose}
}

func (f tagFormat) script() draft.Script {
	system := lm.Message{Role: lm.System, Content: askToAnswer}
	if f.Think {
		system.Content = askToThink
	}
	if !f.Steer {
		ask := fill(f.Task, cmp.Or(f.MetaPrompt, askToRefine))
		return draft.Script{Messages: []lm.Message{system, {Role: lm.User, Content: ask}}, Parts: []draft.Part{{Tokens: f.TipTokens}}}
	}
	b := briefFor(f.Env, false)
	answer := draft.Part{Lead: strings.TrimSpace(answerOpen + "\n" + b.reply.Lead), Stops: append(b.reply.Stops, answerClose), Tokens: f.TipTokens}
	script := draft.Script{Messages: []lm.Message{system, {Role: lm.User, Content: b.ask[0]}}, Parts: []draft.Part{answer}}
	if f.Think {
		answer.Lead = "\n" + thinkClose + "\n" + answer.Lead
		script.Parts = []draft.Part{{Lead: thinkOpen + "\nA better instruction would", Stops: []string{"\n", thinkClose}, Tokens: f.ThinkTokens}, answer}
	}
	return script
}

// read finds the prompt in a reply, and what its tags and their structure earn.
func (f tagFormat) read(d draft.Draft) tip {
	if f.Steer {
		return f.readSteered(d)
	}
	reply, used := d.Texts[0].Text, 0
	for _, tag := range f.tags() {
		if strings.Count(reply, tag) == 1 {
			used++
		}
	}
	var prompt draft.Text
	if found := answerTag.FindStringSubmatch(reply); found != nil {
		prompt.Text = strings.TrimSpace(found[1])
	} else {
		prompt.CutOff = d.Texts[0].CutOff
	}
	structure := unreasonedAnswer
	if f.Think {
		structure = reasonedAnswer
	}
	result := tipOf(d, prompt)
	result.bonus = f.earned(used, used == len(f.tags()) && structure.MatchString(reply))
	return result
}

// readSteered pays only for the closing tags, as the others were written for the teacher.
func (f tagFormat) readSteered(d draft.Draft) tip {
	closed := 0
	for _, text := range d.Texts {
		if text.Stop == thinkClose || text.Stop == answerClose {
			closed++
		}
	}
	result := tipOf(d, d.Texts[len(d.Texts)-1])
	result.bonus = f.earned(closed, closed == len(d.Texts))
	return result
}

func (f tagFormat) earned(tags int, structured bool) float64 {
	reward := f.TagReward * float64(tags) / float64(len(f.tags()))
	if structured {
		reward += f.StructureReward
	}
	return reward
}
