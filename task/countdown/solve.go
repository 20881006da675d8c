// Package countdown solves and makes Countdown problems: reach a target with + - * / and brackets,
// using each of some numbers once.
package countdown

import (
	"math"
	"math/bits"
)

// MaxNumbers is the most numbers that the solver takes.
const MaxNumbers = 6

// InLimit reports whether the solver takes a problem. It must have 1 to MaxNumbers numbers, none
// negative. The product of them and the target's size, each plus one, must be under 2^63, as it
// bounds every numerator and denominator: six numbers up to 400 with a target up to 2,000 are in.
func InLimit(numbers []int, target int) bool {
	if len(numbers) == 0 || len(numbers) > MaxNumbers || target == math.MinInt {
		return false
	}
	product := uint64(max(target, -target)) + 1
	for _, number := range numbers {
		high, low := bits.Mul64(product, uint64(number)+1)
		if number < 0 || high != 0 || low > math.MaxInt64 {
			return false
		}
		product = low
	}
	return true
}

// Solve finds an expression that equals target and uses each number once. It is not ok if there is
// none over the rationals, or if the problem is not InLimit. It prefers sums and differences, then
// steps that are whole numbers.
func Solve(numbers []int, target int) (expression string, ok bool) {
	solution := solve(numbers, target)
	if solution == nil {
		return "", false
	}
	return solution.signed(target), true
}

// solve reaches the target's size. No step need be negative: a sign can always be moved outwards.
func solve(numbers []int, target int) *term {
	if !InLimit(numbers, target) {
		return nil
	}
	want := whole(max(target, -target))
	for sum := range signPatterns(numbers) {
		if sum.value == want {
			return sum
		}
	}
	if solution := solveBy(numbers, want, false); solution != nil {
		return solution
	}
	return solveBy(numbers, want, true)
}

// search holds what each set of up to half the numbers can make. A set is a bit mask. The last
// step of any expression has such a set on one side, which says what the other side must make.
type search struct {
	fractions bool // may be the value of a step
	half      int
	terms     [1 << MaxNumbers][]*term
}

func solveBy(numbers []int, want fraction, fractions bool) *term {
	s := search{fractions: fractions, half: max(1, len(numbers)/2)}
	all := uint(1)<<len(numbers) - 1
	for set := uint(1); set <= all; set++ {
		if size := bits.OnesCount(set); size == 1 {
			s.terms[set] = []*term{{value: whole(numbers[bits.TrailingZeros(set)])}}
		} else if size <= s.half {
			s.tabulate(set)
		}
	}
	return s.reach(all, want)
}

func (s *search) tabulate(set uint) {
	for part := (set - 1) & set; part > 0; part = (part - 1) & set {
		for _, left := range s.terms[part] {
			for _, right := range s.terms[set^part] {
				for _, op := range []byte("+-*/") {
					if value, ok := s.step(left.value, op, right.value); ok && s.lookUp(set, value) == nil {
						s.terms[set] = append(s.terms[set], &term{value, op, left, right})
					}
				}
			}
		}
	}
}

func (s *search) step(a fraction, op byte, b fraction) (fraction, bool) {
	value, ok := a.apply(op, b)
	return value, ok && (s.fractions || value.den == 1)
}

func (s *search) lookUp(set uint, want fraction) *term {
	for _, t := range s.terms[set] {
		if t.value == want {
			return t
		}
	}
	return nil
}

func (s *search) reach(set uint, want fraction) *term {
	size := bits.OnesCount(set)
	if size <= s.half {
		return s.lookUp(set, want)
	}
	for part := (set - 1) & set; part > 0; part = (part - 1) & set {
		if 2*bits.OnesCount(part) > size {
			continue
		}
		for _, known := range s.terms[part] {
			if solution := s.complete(known, set^part, want); solution != nil {
				return solution
			}
		}
	}
	return nil
}

// complete looks for a term of the rest that one operator joins with known to make want.
func (s *search) complete(known *term, rest uint, want fraction) *term {
	if known.value.num == 0 && want.num == 0 {
		return &term{want, '*', s.sum(rest), known}
	}
	for _, ops := range [...]struct{ do, undo byte }{{'+', '-'}, {'-', '+'}, {'*', '/'}, {'/', '*'}} {
		if need, ok := s.step(want, ops.undo, known.value); ok && (ops.do != '/' || known.value.num != 0) {
			if other := s.reach(rest, need); other != nil {
				return &term{want, ops.do, other, known}
			}
		}
	}
	for _, op := range []byte("-/") { // with known on the left
		if need, ok := s.step(known.value, op, want); ok && (op != '/' || need.num != 0) {
			if other := s.reach(rest, need); other != nil {
				return &term{want, op, known, other}
			}
		}
	}
	return nil
}

func (s *search) sum(set uint) *term {
	first := set & -set
	if first == set {
		return s.terms[set][0]
	}
	return join(s.sum(set^first), '+', s.terms[first][0])
}
