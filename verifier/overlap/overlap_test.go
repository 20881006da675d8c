package overlap

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tipster/internal/property"
)

// plainRouge is the definition, with maps and a table.
func plainRouge(reply, reference string) (f [3]float64) {
	split := func(text string) []string {
		return regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ToLower(strings.ReplaceAll(text, "İ", "i ")), -1)
	}
	a, b := split(reply), split(reference)
	for n := 1; n <= 2; n++ {
		var counts [2]map[string]int
		var shared, total int
		for side, words := range [][]string{a, b} {
			counts[side] = map[string]int{}
			for i := n; i <= len(words); i++ {
				counts[side][strings.Join(words[i-n:i], " ")]++
				total++
			}
		}
		for gram, count := range counts[0] {
			shared += min(count, counts[1][gram])
		}
		f[n-1] = f1(float64(shared), float64(total))
	}
	row := make([]int, len(b)+1)
	for _, word := range a {
		above := slices.Clone(row)
		for j := range b {
			if row[j+1] = max(row[j], above[j+1]); word == b[j] {
				row[j+1] = above[j] + 1
			}
		}
	}
	f[2] = f1(float64(row[len(b)]), float64(len(a)+len(b)))
	return f
}

// drawText is long enough to fill several blocks of bits and to grow the vocabulary.
func drawText(t *rapid.T, name string) string {
	count := rapid.SampledFrom([]int{0, 1, 5, 63, 64, 65, 200}).Draw(t, name+" length")
	word := rapid.SampledFrom(strings.Fields("a b C c, it's 42 abcdefg abcdefgh abcdefgH abcdefgi abcdefgabcdefga d e f g h i j"))
	return strings.Join(rapid.SliceOfN(word, count, count).Draw(t, name), " ")
}

func TestRougeIsItsDefinitionAndSymmetric(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		a, b := drawText(t, "a"), drawText(t, "b")
		if got, swapped, want := NewRouge(a, b).F, NewRouge(b, a).F, plainRouge(a, b); got != want || swapped != want || got[2] > got[0] {
			t.Fatalf("got %v, and swapped %v; want %v", got, swapped, want)
		}
	})
}

func TestRougeReadsEveryScript(t *testing.T) {
	for _, c := range []struct {
		reply, reference string
		want             [3]float64
	}{
		{"КОШКА спит дома.", "Кошка спит дома", [3]float64{1, 1, 1}},
		{"кошка ест", "кошка спит", [3]float64{0.5, 0, 0.5}},
		{"我爱北京", "我爱上海。", [3]float64{0.5, 1.0 / 3, 0.5}},
		{"买iPhone了", "买 iphone 了", [3]float64{1, 1, 1}},
		{"मैं घर", "मैं बाहर", [3]float64{0.5, 0, 0.5}},
		{"ma\u0301 tôi", "má tôi", [3]float64{1, 1, 1}},
		{"mà tôi", "má tôi", [3]float64{0.5, 0, 0.5}},
		{"They meet at the caf 好", "They meet at the café", [3]float64{1, 1, 1}},
	} {
		if got := NewRouge(c.reply, c.reference).F; got != c.want {
			t.Errorf("%q for %q: got %v, want %v", c.reply, c.reference, got, c.want)
		}
	}
}

func TestSARIIgnoresTheOrderAndRepeatsOfReferences(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		source, reply, a, b := drawText(t, "source"), drawText(t, "reply"), drawText(t, "a"), drawText(t, "b")
		got, again := NewSARI(source, reply, []string{a, b}).Score(), NewSARI(source, reply, []string{b, a, b, a}).Score()
		if !(got >= 0 && got <= 1) || math.Abs(got-again) > 1e-12 {
			t.Fatalf("%v, then %v", got, again)
		}
		if other, best := NewSARI(source, reply, []string{a}).Score(), NewSARI(source, a, []string{a}).Score(); other > best {
			t.Fatalf("a reply scores %v, and the only reference %v", other, best)
		}
	})
}

func TestTokens13a(t *testing.T) {
	got := strings.Join(tokens13a(`It's 1,000.5 (U.S.), a-b 3-4 &amp; "é".`), " ")
	if want := `it's 1,000.5 ( u . s . ) , a-b 3 - 4 & " é " .`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzWords(f *testing.F) {
	f.Add("İt's 3\u212a, a..5", "東京\u0301 1-2 \xff")
	f.Fuzz(func(t *testing.T, a, b string) {
		if got, want := NewRouge(a, b).F, plainRouge(a, b); asciiSuffices(b) && got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
		if same := NewRouge(b, b); same.ReferenceWords > 0 && same.F[2] != 1 {
			t.Fatalf("against itself: %+v", same)
		}
		kept := strings.Join(tokens13a(a), "")
		if want := strings.Join(strings.Fields(strings.ToLower(a)), ""); !strings.ContainsAny(a, "<&\n") && kept != want {
			t.Fatalf("the tokens spell %q, want %q", kept, want)
		}
	})
}
