package countdown

import (
	"encoding/json"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
	"tipster/task/table"
	"tipster/verifier"
)

// reachable is the plain search, with signs: join any two values, and go on.
func reachable(values []*big.Rat, found map[string]bool) {
	if len(values) == 1 {
		found[values[0].RatString()], found[new(big.Rat).Neg(values[0]).RatString()] = true, true
		return
	}
	for i, a := range values {
		for j, b := range values[:i] {
			rest := slices.Concat(values[:j], values[j+1:i], values[i+1:])
			joined := []*big.Rat{new(big.Rat).Add(a, b), new(big.Rat).Sub(a, b), new(big.Rat).Sub(b, a), new(big.Rat).Mul(a, b)}
			if a.Sign() != 0 {
				joined = append(joined, new(big.Rat).Quo(b, a))
			}
			if b.Sign() != 0 {
				joined = append(joined, new(big.Rat).Quo(a, b))
			}
			for _, value := range joined {
				reachable(append(slices.Clip(rest), value), found)
			}
		}
	}
}

func checkSolution(t rapid.TB, p Problem) bool {
	t.Helper()
	expression, ok := Solve(p.Numbers, p.Target)
	if ok {
		checkExpression(t, p, expression)
	}
	return ok
}

func checkExpression(t rapid.TB, p Problem, expression string) {
	t.Helper()
	judge, err := verifier.New("countdown", verifier.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c := verifier.Case{Numbers: p.Numbers, Target: strconv.Itoa(p.Target)}
	if result, err := judge.Verify(c, "<answer>"+expression+"</answer>"); err != nil || result.Score != 1 {
		t.Fatalf("%v: %s gives %+v, %v", p, expression, result, err)
	}
}

func TestSolveAgreesWithAPlainSearch(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.IntRange(0, 13), 1, 4).Draw(t, "numbers")
		var values []*big.Rat
		for _, number := range numbers {
			values = append(values, big.NewRat(int64(number), 1))
		}
		found := map[string]bool{}
		reachable(values, found)
		for target := -5; target <= 60; target++ {
			if got := checkSolution(t, Problem{numbers, target}); got != found[strconv.Itoa(target)] {
				t.Fatalf("%v -> %d: solved is %v", numbers, target, got)
			}
		}
	})
}

func TestSolveFindsAPlantedExpression(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		numbers := rapid.SliceOfN(rapid.IntRange(1, 20), 5, MaxNumbers).Draw(t, "numbers")
		values := slices.Clone(numbers)
		for len(values) > 1 {
			values = rapid.Permutation(values).Draw(t, "order")
			a, b := values[0], values[1]
			steps := []int{a + b, a - b, a * b}
			if b != 0 && a%b == 0 {
				steps = append(steps, a/b)
			}
			values = append(values[2:], rapid.SampledFrom(steps).Draw(t, "step"))
		}
		if !checkSolution(t, Problem{numbers, values[0]}) {
			t.Fatalf("%v -> %d was not solved", numbers, values[0])
		}
	})
}

func TestLimit(t *testing.T) {
	if !InLimit(slices.Repeat([]int{400}, 6), 2000) {
		t.Error("the stated sizes are not taken")
	}
	for _, p := range []Problem{{nil, 0}, {[]int{1, 1, 1, 1, 1, 1, 1}, 7}, {[]int{-1}, -1}, {[]int{1 << 32, 1 << 32}, 0}, {[]int{1}, math.MinInt}} {
		if _, ok := Solve(p.Numbers, p.Target); ok {
			t.Errorf("%v is past the limit, but was solved", p)
		}
	}
}

func TestGeneratedProblemsAreSolvableDistinctAndSeeded(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		problems, seen := Generate(20, seed), map[string]bool{}
		for _, p := range problems {
			if !checkSolution(t, p) || seen[p.Key()] {
				t.Fatalf("%v is unsolvable or a repeat", p)
			}
			seen[p.Key()] = true
		}
		if !reflect.DeepEqual(problems[:5], Generate(5, seed)) || reflect.DeepEqual(problems[:5], Generate(5, seed+1)) {
			t.Fatal("the seed does not choose the problems")
		}
	})
}

// shares gives, for each size, the share of problems in each class of operators, target and number.
func shares(problems []Problem) map[string]float64 {
	got := map[string]float64{}
	for _, p := range problems {
		add := func(class string, weight float64) {
			got[strconv.Itoa(len(p.Numbers))+" numbers: "+class] += weight / float64(len(problems))
		}
		switch expression, ok := Solve(p.Numbers, p.Target); {
		case !ok:
			add("unsolvable", 1)
		case strings.Contains(expression, "/"):
			add("divides", 1)
		case strings.Contains(expression, "*"):
			add("multiplies", 1)
		default:
			add("adds", 1)
		}
		add("target "+strconv.Itoa((p.Target+10)/20), 1)
		for _, number := range p.Numbers {
			add("number "+strconv.Itoa(number/20), 1/float64(len(p.Numbers)))
		}
	}
	return got
}

func TestGeneratedProblemsMatchThePublishedOnes(t *testing.T) {
	folder := os.Getenv("TIPSTER_DATA")
	if folder == "" {
		t.Skip("TIPSTER_DATA does not name a folder of public data")
	}
	file, err := table.Read(filepath.Join(folder, "countdown", "train_10k.parquet"), table.Hints{})
	if err != nil {
		t.Fatal(err)
	}
	published := make([]Problem, len(file.Rows))
	for i, row := range file.Rows {
		if err := json.Unmarshal([]byte(`{"Target":`+row.Cells[0]+`,"Numbers":`+row.Cells[1]+`}`), &published[i]); err != nil {
			t.Fatal(err)
		}
	}
	want, got := shares(published), shares(Generate(len(published), 0))
	if len(got) != len(want) {
		t.Errorf("the classes are %v, want %v", got, want)
	}
	for class, share := range want {
		t.Logf("%s: published %.4f, generated %.4f", class, share, got[class])
		if standardError := math.Sqrt(2 * share * (1 - share) / float64(len(published))); math.Abs(got[class]-share) > 4*standardError {
			t.Errorf("%s: the share is %.4f, want %.4f", class, got[class], share)
		}
	}
}

func BenchmarkSolveSixUnsolvable(b *testing.B) {
	for b.Loop() {
		if _, ok := Solve([]int{3, 7, 25, 50, 75, 100}, 9_999_991); ok {
			b.Fatal("solved")
		}
	}
}

func BenchmarkGenerate3000(b *testing.B) {
	for b.Loop() {
		Generate(3000, 0)
	}
}
