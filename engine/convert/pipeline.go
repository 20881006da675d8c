package convert

import (
	"fmt"
	"slices"
	"strings"
)

// step is a normalizer, pre-tokenizer or post-processor of tokenizer.json, or a sequence of them.
type step struct {
	Type string `json:"type"`

	Normalizers   []step `json:"normalizers"`
	PreTokenizers []step `json:"pretokenizers"`
	Processors    []step `json:"processors"`

	Pattern          struct{ Regex, String string } `json:"pattern"`
	Behavior         string                         `json:"behavior"`
	Invert           bool                           `json:"invert"`
	AddPrefixSpace   bool                           `json:"add_prefix_space"`
	UseRegex         *bool                          `json:"use_regex"`
	IndividualDigits bool                           `json:"individual_digits"`
	Prepend          string                         `json:"prepend"`
	Content          string                         `json:"content"`
	Single           []struct {
		SpecialToken *struct{ ID string }
	} `json:"single"`
}

func (s *step) flatten() []step {
	if s == nil {
		return nil
	}
	if s.Type != "Sequence" {
		return []step{*s}
	}
	var steps []step
	for _, inner := range slices.Concat(s.Normalizers, s.PreTokenizers, s.Processors) {
		steps = append(steps, inner.flatten()...)
	}
	return steps
}

// signature spells out all that decides how the steps treat text, so that it can be looked up.
func (s *step) signature() string {
	var parts []string
	for _, s := range s.flatten() {
		part := s.Type
		switch s.Type {
		case "Split":
			part = fmt.Sprintf("Split(%s, %s, invert=%t)", s.Pattern.Regex, s.Behavior, s.Invert)
		case "ByteLevel":
			part = fmt.Sprintf("ByteLevel(prefix=%t, regex=%t)", s.AddPrefixSpace, s.UseRegex == nil || *s.UseRegex)
		case "Digits":
			part = fmt.Sprintf("Digits(each=%t)", s.IndividualDigits)
		case "Prepend":
			part = fmt.Sprintf("Prepend(%q)", s.Prepend)
		case "Replace":
			part = fmt.Sprintf("Replace(%q, %q)", s.Pattern.String, s.Content)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

// wrapping returns the tokens that a post-processor puts before and after a text, if any.
func (s *step) wrapping() (before, after string) {
	for _, s := range s.flatten() {
		for i, piece := range s.Single {
			switch {
			case piece.SpecialToken == nil:
			case i == 0:
				before = piece.SpecialToken.ID
			default:
				after = piece.SpecialToken.ID
			}
		}
	}
	return before, after
}
