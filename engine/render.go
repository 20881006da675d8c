package engine

import "tipster/lm"

// Render gives an input as the model reads it, with its template and the names of control tokens.
func (m *Model) Render(in lm.Input) (string, error) {
	ids, err := m.tokenizer.Encode(in)
	return m.tokenizer.Decode(ids), err
}

// CountInput implements lm.Sizer.
func (m *Model) CountInput(in lm.Input) (int, error) {
	ids, err := m.tokenizer.Encode(in)
	return len(ids), err
}
