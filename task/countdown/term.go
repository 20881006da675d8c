package countdown

import "strconv"

// fraction is in lowest terms, and not negative.
type fraction struct{ num, den int64 }

func whole(number int) fraction { return fraction{int64(number), 1} }

// apply is not ok for a negative result or a division by zero.
func (a fraction) apply(op byte, b fraction) (fraction, bool) {
	num, den := a.num*b.den, a.den*b.den
	switch op {
	case '+':
		num += b.num * a.den
	case '-':
		num -= b.num * a.den
	case '*':
		num = a.num * b.num
	default:
		den = a.den * b.num
	}
	if num < 0 || den <= 1 {
		return fraction{num, den}, num >= 0 && den == 1
	}
	divisor := den
	for rest := num; rest != 0; {
		divisor, rest = rest, divisor%rest
	}
	return fraction{num / divisor, den / divisor}, true
}

func (a fraction) String() string {
	if a.den == 1 {
		return strconv.FormatInt(a.num, 10)
	}
	return "(" + strconv.FormatInt(a.num, 10) + "/" + strconv.FormatInt(a.den, 10) + ")"
}

// term is a number, or an operator between two terms.
type term struct {
	value       fraction
	op          byte
	left, right *term
}

// join is for a step that is known to be allowed.
func join(left *term, op byte, right *term) *term {
	value, _ := left.value.apply(op, right.value)
	return &term{value, op, left, right}
}

func (t *term) isSum() bool { return t.op == '+' || t.op == '-' }

// String writes the term with only the brackets that keep its steps as they are.
func (t *term) String() string {
	if t.op == 0 {
		return t.value.String()
	}
	left, right := t.left.String(), t.right.String()
	if t.left.isSum() && !t.isSum() {
		left = "(" + left + ")"
	}
	if t.right.isSum() || t.right.op != 0 && !t.isSum() {
		right = "(" + right + ")"
	}
	return left + " " + string(t.op) + " " + right
}

// signed writes a term whose value is the target's size so that it equals the target.
func (t *term) signed(target int) string {
	if target < 0 {
		return "-(" + t.String() + ")"
	}
	return t.String()
}

// steps lists the term's arithmetic in the order of doing it, as in "44+35=79".
func (t *term) steps() []string {
	if t.op == 0 {
		return nil
	}
	return append(append(t.left.steps(), t.right.steps()...), t.step())
}

func (t *term) step() string {
	return t.left.value.String() + string(t.op) + t.right.value.String() + "=" + t.value.String()
}

// bracketed writes the term with brackets around each earlier step that is opened, and the value of any other.
func (t *term) bracketed(opened func(*term) bool) string {
	if t.op == 0 {
		return t.value.String()
	}
	side := func(s *term) string {
		if s.op == 0 || !opened(s) {
			return s.value.String()
		}
		return "(" + s.bracketed(opened) + ")"
	}
	return side(t.left) + string(t.op) + side(t.right)
}
