package verifier

import (
	"go/ast"
	"go/constant"
	goparser "go/parser"
	"go/token"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

// goValue evaluates text with Go's own parser and exact constants. The value is unknown after a
// division by zero, and nil for anything but the arithmetic that Countdown allows.
func goValue(text string) constant.Value {
	// Spaces keep Go from seeing comments, ++ and --; Go would read a leading zero as octal.
	text = regexp.MustCompile(`[-+*/]`).ReplaceAllString(strings.Join(strings.Fields(text), " "), " $0 ")
	text = regexp.MustCompile(`\b0+(\d)`).ReplaceAllString(text, "$1")
	tree, err := goparser.ParseExpr(text)
	if err != nil || strings.Trim(text, "0123456789+-*/() ") != "" {
		return nil
	}
	return evaluate(tree)
}

func evaluate(node ast.Expr) constant.Value {
	switch node := node.(type) {
	case *ast.BasicLit:
		return constant.MakeFromLiteral(node.Value, node.Kind, 0)
	case *ast.ParenExpr:
		return evaluate(node.X)
	case *ast.UnaryExpr:
		if x := evaluate(node.X); x != nil {
			return constant.UnaryOp(node.Op, x, 0)
		}
	case *ast.BinaryExpr:
		x, y := evaluate(node.X), evaluate(node.Y)
		switch {
		case x == nil || y == nil:
			return nil
		case node.Op == token.QUO && constant.Sign(y) == 0:
			return constant.MakeUnknown()
		}
		return constant.BinaryOp(x, node.Op, y)
	}
	return nil
}

// ourValue is as goValue writes it, or empty for a text that does not parse.
func ourValue(text string) string {
	parsed, err := parseExpression(text)
	if err != nil {
		return ""
	}
	value, defined := parsed.value()
	if !defined {
		return "unknown"
	}
	return value.RatString()
}

func drawExpression(t *rapid.T, depth int) string {
	switch shape := rapid.IntRange(0, 6).Draw(t, "shape"); {
	case depth == 0 || shape == 0:
		return rapid.StringMatching(` ?[0-9]{1,3} ?`).Draw(t, "number")
	case shape == 1:
		return "-" + drawExpression(t, depth-1)
	case shape == 2:
		return "(" + drawExpression(t, depth-1) + ")"
	default:
		return drawExpression(t, depth-1) + "+-*/"[shape-3:shape-2] + drawExpression(t, depth-1)
	}
}

func TestExpressionsAgreeWithGo(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text := drawExpression(t, 4)
		// One changed character reaches the texts that are nearly right.
		at := rapid.IntRange(0, len(text)-1).Draw(t, "at")
		damaged := text[:at] + rapid.StringMatching(`[-+*/() 7.=]?`).Draw(t, "with") + text[at+1:]
		for _, text := range []string{text, damaged} {
			want := ""
			if value := goValue(text); value != nil {
				want = value.ExactString()
			}
			if got := ourValue(text); got != want {
				t.Fatalf("%q is %q, but Go gives %q", text, got, want)
			}
		}
	})
}

func FuzzExpression(f *testing.F) {
	for _, seed := range []string{"8/(3-8/3)", "5/(3-3)", "99**99**99", "-(+07)\n*2", "((", "1\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := ourValue(text)
		if got == "" {
			return
		}
		if want := goValue(text); want == nil || want.ExactString() != got {
			t.Fatalf("%q is %s, but Go gives %v", text, got, want)
		}
	})
}
