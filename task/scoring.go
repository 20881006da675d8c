package task

// LoadForScoring is Load, but also takes a Spec.Data that is too small to split. It reads each file
// once, as one may be a pipe.
func LoadForScoring(spec Spec) (*Task, error) {
	return load(spec, func(l *loader) error {
		if err := l.readFiles(); err != nil || !l.given.tooSmallToCarve() {
			return err
		}
		if len(l.given[test]) > 0 {
			l.notef("%s is too small to split, and is not used", spec.Data)
		} else {
			l.notef("%s is too small to split, so all of it is the test split", spec.Data)
			l.given[test] = l.given[train]
		}
		l.given[train] = nil
		return nil
	})
}

func (s splits) tooSmallToCarve() bool {
	if len(s[validation]) > 0 && len(s[test]) > 0 {
		return false
	}
	heldOut, inputs := map[string]bool{}, map[string]bool{}
	for e := range (splits{validation: s[validation], test: s[test]}).all() {
		heldOut[e.Input] = true
	}
	for i := 0; i < len(s[train]) && len(inputs) < minInputs; i++ {
		if input := s[train][i].Input; !heldOut[input] {
			inputs[input] = true
		}
	}
	return len(inputs) > 0 && len(inputs) < minInputs
}
