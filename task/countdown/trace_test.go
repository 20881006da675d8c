package countdown

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

func TestTrace(t *testing.T) {
	for _, c := range []struct {
		Problem
		end, expression string
	}{
		{Problem{[]int{44, 19, 35}, 60}, "44 35 19 for 60\n44-35=9,19+9=28 no\n44+35=79,79-19=60 yes: (44+35)-19", "(44+35)-19"},
		{Problem{[]int{5, 29, 45, 66}, 87}, "66+45=111: 29 5\n111-29=82,82+5=87 yes: (111-29)+5", "((66+45)-29)+5"},
		{Problem{[]int{76, 22, 15, 12}, 95}, "54/15=3...\n54*12 large\n76+22=98: 15 12\n98-15=83,83+12=95 yes: (98-15)+12", "((76+22)-15)+12"},
		{Problem{[]int{8, 3, 8, 3}, 24}, "Another way:\n8/3=(8/3)\n3-(8/3)=(1/3)\n8/(1/3)=24", "8/(3-(8/3))"},
	} {
		if trace, expression, ok := Trace(c.Numbers, c.Target); !ok || !strings.HasSuffix(trace, c.end) || expression != c.expression {
			t.Errorf("%v: got %q and %q", c.Problem, trace, expression)
		}
	}
}

var wholeStep = regexp.MustCompile(`(?m)(?:^|,)(\d+)([-+*/])(\d+)=(\d+)(\.\.\.)?`)

func TestATraceIsTrueAndEndsOnASolution(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		p := Problem{rapid.SliceOfN(rapid.IntRange(0, 30), 1, MaxNumbers).Draw(t, "numbers"), rapid.IntRange(-5, 60).Draw(t, "target")}
		trace, expression, ok := Trace(p.Numbers, p.Target)
		if _, solvable := Solve(p.Numbers, p.Target); ok != solvable {
			t.Fatalf("traced is %v, solved is %v", ok, solvable)
		}
		if ok {
			checkExpression(t, p, expression)
		}
		for _, step := range wholeStep.FindAllStringSubmatch(trace, -1) {
			x, _ := strconv.Atoi(step[1])
			y, _ := strconv.Atoi(step[3])
			want := map[string]int{"+": x + y, "-": x - y, "*": x * y, "/": x / max(y, 1)}[step[2]]
			if remainder := step[2] == "/" && x%y != 0; strconv.Itoa(want) != step[4] || remainder != (step[5] != "") {
				t.Fatalf("%q is false, in\n%s", step[0], trace)
			}
		}
	})
}

func TestThePlanSolvesMostProblemsInAShortReply(t *testing.T) {
	problems, solved := Generate(2000, 5), 0
	for _, p := range problems {
		trace, _, _ := Trace(p.Numbers, p.Target)
		if strings.Contains(trace, " yes") {
			solved++
		}
		if len(trace) > 960 { // a character is at most a token, and a reply has 1,024
			t.Fatalf("%v takes %d characters", p, len(trace))
		}
	}
	if t.Logf("the plan solves %d of %d", solved, len(problems)); solved < len(problems)*4/5 {
		t.Error("that is under four in five")
	}
}
