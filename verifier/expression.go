package verifier

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// No honest answer comes near these, and they bound the work that any reply can cause.
const (
	maxExpressionBytes = 1024
	maxNesting         = 64
)

var (
	errTooLong  = errors.New("it is far too long")
	errTooDeep  = errors.New("it is nested far too deeply")
	errTooLarge = errors.New("a number in it is far too large")
)

// Kinds of step besides + - * and /.
const (
	push   = 'n'
	negate = '~'
)

// expression is arithmetic on whole numbers, in postfix order.
type expression []step

type step struct {
	kind   byte
	number int // to push
}

// parseExpression reads this grammar, with space allowed between its parts:
//
//	sum     = product { ("+" | "-") product }
//	product = factor { ("*" | "/") factor }
//	factor  = digits | "(" sum ")" | ("+" | "-") factor
//
// Its errors are clauses, to end a sentence of feedback.
func parseExpression(text string) (expression, error) {
	p := parser{rest: strings.TrimSpace(text), steps: make(expression, 0, 8)}
	if len(p.rest) > maxExpressionBytes {
		return nil, errTooLong
	}
	if err := p.sum(0); err != nil {
		return nil, err
	}
	if p.rest != "" {
		return nil, p.unexpected()
	}
	return p.steps, nil
}

type parser struct {
	rest  string // never starts with a space
	steps expression
}

func (p *parser) sum(depth int) error { return p.chain("+-", (*parser).product, depth) }

func (p *parser) product(depth int) error { return p.chain("*/", (*parser).factor, depth) }

// chain reads operands joined by any of the operators, which bind from the left.
func (p *parser) chain(operators string, operand func(*parser, int) error, depth int) error {
	err := operand(p, depth)
	for err == nil {
		operator := p.take(operators)
		if operator == 0 {
			break
		}
		err = operand(p, depth)
		p.steps = append(p.steps, step{kind: operator})
	}
	return err
}

func (p *parser) factor(depth int) error {
	if depth > maxNesting {
		return errTooDeep
	}
	switch p.take("(+-") {
	case '(':
		err := p.sum(depth + 1)
		if err == nil && p.take(")") == 0 {
			return p.unexpected()
		}
		return err
	case '+':
		return p.factor(depth + 1)
	case '-':
		err := p.factor(depth + 1)
		p.steps = append(p.steps, step{kind: negate})
		return err
	default:
		return p.number()
	}
}

func (p *parser) number() error {
	digits := len(p.rest) - len(strings.TrimLeft(p.rest, "0123456789"))
	if digits == 0 {
		return p.unexpected()
	}
	number, err := strconv.Atoi(p.rest[:digits])
	if err != nil {
		return errTooLarge
	}
	p.steps = append(p.steps, step{kind: push, number: number})
	p.skip(digits)
	return nil
}

// take consumes and returns the next byte if it is one of symbols, and otherwise returns 0.
func (p *parser) take(symbols string) byte {
	if p.rest == "" || strings.IndexByte(symbols, p.rest[0]) < 0 {
		return 0
	}
	symbol := p.rest[0]
	p.skip(1)
	return symbol
}

func (p *parser) skip(bytes int) { p.rest = strings.TrimLeftFunc(p.rest[bytes:], unicode.IsSpace) }

func (p *parser) unexpected() error {
	if p.rest == "" {
		return errors.New("it ends too soon")
	}
	next, _ := utf8.DecodeRuneInString(p.rest)
	return fmt.Errorf("%q is out of place", next)
}

func (e expression) numbers() []int {
	numbers := make([]int, 0, len(e))
	for _, s := range e {
		if s.kind == push {
			numbers = append(numbers, s.number)
		}
	}
	return numbers
}

// value is exact. It is not defined after a division by zero.
func (e expression) value() (value *big.Rat, defined bool) {
	stack := make([]*big.Rat, 0, 8)
	for _, s := range e {
		top := len(stack) - 1
		switch s.kind {
		case push:
			stack = append(stack, new(big.Rat).SetInt64(int64(s.number)))
		case negate:
			stack[top].Neg(stack[top])
		default:
			if s.kind == '/' && stack[top].Sign() == 0 {
				return nil, false
			}
			operations[s.kind](stack[top-1], stack[top-1], stack[top])
			stack = stack[:top]
		}
	}
	return stack[0], true
}

var operations = map[byte]func(result, left, right *big.Rat) *big.Rat{
	'+': (*big.Rat).Add,
	'-': (*big.Rat).Sub,
	'*': (*big.Rat).Mul,
	'/': (*big.Rat).Quo,
}
