package convert

import "strings"

const madeUpTemplate = `{% if messages[0]['role'] != 'system' %}` +
	`{{ '<|im_start|>system\nYou answer at random.<|im_end|>\n' }}{% endif %}` +
	`{% for turn in messages %}{{ '<|im_start|>' + turn['role'] + '\n' + turn['content'] + '<|im_end|>\n' }}{% endfor %}` +
	`{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}`

// madeUpVocabulary holds, in order: the 256 bytes, each with its value as its id; runs of letters,
// shortest first; ChatML's three control tokens; <think> and </think>; and the padding rows.
func (s shape) madeUpVocabulary() vocabulary {
	const letters = "etaoinshrdlcumwfgypbvkjxqz"
	added := []addedToken{
		{Content: "<|endoftext|>"}, {Content: "<|im_start|>"}, {Content: "<|im_end|>"},
		{Content: "<think>"}, {Content: "</think>"},
	}
	firstAdded := s.Vocabulary - s.paddingRows - len(added)

	v := paddedVocabulary(s.Vocabulary)
	copy(v.tokens, byteTokens())
	stems := strings.Split(v.tokens[' ']+letters, "")
	for id := 256; id < firstAdded; id++ {
		stem, letter := stems[len(v.merges)/len(letters)], string(letters[len(v.merges)%len(letters)])
		v.tokens[id] = stem + letter
		v.merges, stems = append(v.merges, stem+" "+letter), append(stems, stem+letter)
	}
	for id := range firstAdded {
		v.types[id] = normalToken
	}
	for i, token := range added {
		v.tokens[firstAdded+i], v.types[firstAdded+i] = token.Content, token.tokenType()
	}

	endOfText, endOfTurn := int32(firstAdded), int32(firstAdded+2)
	v.bos, v.pad, v.template = &endOfText, &endOfText, madeUpTemplate
	v.preTokenizer, v.ends = "qwen2", []int32{endOfTurn, endOfText}
	if s.architecture == llama {
		v.preTokenizer, v.ends = "smollm", []int32{endOfTurn}
	}
	return v
}

// byteTokens spells each byte as byte-level BPE does: a visible Latin-1 character stands for itself,
// and the rest take the characters from U+0100 on.
func byteTokens() []string {
	tokens := make([]string, 256)
	spare := rune(256)
	for b := range rune(256) {
		if b > ' ' && b <= '~' || b > 0xA0 && b != 0xAD {
			tokens[b] = string(b)
		} else {
			tokens[b] = string(spare)
			spare++
		}
	}
	return tokens
}
