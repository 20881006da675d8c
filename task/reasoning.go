package task

import (
	"cmp"
	"regexp"
	"strings"

	"tipster/task/table"
	"tipster/verifier"
)

var (
	plainNumber    = regexp.MustCompile(`^[-+]?(\d{1,3}(,\d{3})+|\d+)?\.?\d+$|^[-+]?\d{1,3}(,\d{3})+$`)
	calculatorNote = regexp.MustCompile(`<<[^<>\n]*>>`)
)

// cutFinalAnswer parts a worked solution from the "#### N" or "A: N" that GSM8K's files end it with.
func cutFinalAnswer(target string) (working, answer string, ok bool) {
	for _, mark := range []string{"####", "\nA:"} {
		if at := strings.LastIndex(target, mark); at >= 0 {
			if answer = strings.TrimSpace(target[at+len(mark):]); plainNumber.MatchString(answer) {
				return strings.TrimSpace(target[:at]), strings.ReplaceAll(answer, ",", ""), true
			}
		}
	}
	return "", target, false
}

// useFinalAnswers keeps the number of a worked solution as the target, and the rest as its reasoning.
func useFinalAnswers(l *loader) error {
	if err := useReferences(l); err != nil {
		return err
	}
	for e := range l.given.all() {
		working, answer, _ := cutFinalAnswer(e.Target)
		e.Target = answer
		for i, reference := range e.References {
			_, e.References[i], _ = cutFinalAnswer(reference)
		}
		if own, _, ok := cutFinalAnswer(e.Reasoning); ok {
			working, e.Reasoning = cmp.Or(own, working), ""
		}
		if working != "" && e.Reasoning == "" && l.spec.Verifier != "exact" {
			e.Reasoning = withAnswer(withoutCalculator(working), answer)
		}
	}
	return nil
}

func withoutCalculator(working string) string {
	if !strings.Contains(working, "<<") {
		return working
	}
	return calculatorNote.ReplaceAllString(working, "")
}

func withAnswer(working, answer string) string {
	return working + "\nThe answer is " + answer + "."
}

// checkReasoning makes each cell of the reasoning column a whole right reply, or else drops it.
func (l *loader) checkReasoning() {
	if _, waits := l.Verifier.(verifier.Batched); waits || l.spec.Reasoning == "" {
		return
	}
	isRight := func(e *Example) bool {
		result, err := l.Verifier.Verify(e.Case, e.Reasoning)
		return err == nil && result.Score == 1
	}
	dropped, first, showWorking := 0, "", l.kind().showWorking
	for e := range l.given.all() {
		if e.Reasoning == "" || isRight(e) {
			continue
		}
		// A Countdown trace that has an answer has a wrong one, which must not be papered over.
		if showWorking != nil && !strings.Contains(e.Reasoning, "<answer>") {
			if e.Reasoning = showWorking(e); isRight(e) {
				continue
			}
		}
		dropped, first, e.Reasoning = dropped+1, cmp.Or(first, table.Where(e.File, e.Row)), ""
	}
	if dropped > 0 {
		l.notef("the reasoning of %d rows is not used, as the %s verifier does not accept it as a reply (first: %s)", dropped, l.kindName(), first)
	}
}
