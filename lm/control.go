package lm

import (
	"regexp"
	"strings"
)

// Joiner is U+2060, which has no width. A server turns the name of a control token into the token
// wherever it stands, but not with a Joiner after its first character.
const Joiner = "\u2060"

// usualControl matches the control tokens of the common model families, with any joiners in them.
// Tags that models read and write as text, such as <think> and <answer>, are not among them.
var usualControl = regexp.MustCompile(`<\x{2060}*(?:[|｜][^\s<>]{1,64}|\w{1,64}\||/?s|[be]os|unk|pad|mask|[se]op|endoftext|__media__|` +
	`(?:start|end|begin)_of_\w+|(?:fim|issue|jupyter|extra_id|SPECIAL|seed)[_:]\w+|repo_?name|file_?(?:sep|name)|gh_stars|empty_output)>|` +
	`\[\x{2060}*(?:/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_[A-Z]+)|[gs]MASK|[BE]OS)\]`)

// Defuse keeps the usual control tokens in a text from being obeyed by a server.
func Defuse(text string) string {
	return usualControl.ReplaceAllStringFunc(text, func(token string) string { return token[:1] + Joiner + token[1:] })
}

// Restore is the inverse of Defuse.
func Restore(text string) string {
	return usualControl.ReplaceAllStringFunc(text, func(token string) string { return strings.Replace(token, Joiner, "", 1) })
}
