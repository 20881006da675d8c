package countdown

// move joins two of the values at hand, by their places. Its result goes first, before those left.
type move struct {
	i    int
	op   byte
	j    int
	then []move // tried on what is then at hand; none when that is the last two
}

// plan is the moves to try on so many numbers, sorted with the largest first. It is the same for every
// problem, which a small model can learn, and has first what solves the most for the tokens that it takes.
func plan(numbers int) []move {
	switch numbers {
	case 3:
		return append(sums(3), []move{
			{1, '/', 2, nil}, {0, '/', 2, nil}, {0, '/', 1, nil},
			{1, '*', 2, nil}, {1, '-', 2, nil}, {0, '*', 2, nil},
		}...)
	case 4:
		scalings := []move{{0, '/', 2, nil}, {0, '/', 1, nil}, {0, '*', 2, nil}}
		return []move{
			{0, '-', 1, append(sums(3), scalings...)},
			{0, '+', 1, []move{{0, '-', 1, nil}, {0, '/', 2, nil}}},
			{1, '-', 2, scalings}, {2, '-', 3, scalings}, {0, '-', 2, scalings},
			{2, '*', 3, sums(3)},
			{1, '/', 3, sums(3)}, {0, '/', 3, sums(3)}, {1, '/', 2, sums(3)},
		}
	}
	return sums(numbers)
}

// sums tries every way to add and subtract.
func sums(numbers int) []move {
	if numbers <= 2 {
		return nil
	}
	return []move{{0, '-', 1, sums(numbers - 1)}, {0, '+', 1, sums(numbers - 1)}}
}
