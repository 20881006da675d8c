package numeral

import (
	"math/big"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"pgregory.net/rapid"

	"tipster/internal/property"
)

// values lists a text's numbers, with ? for one that has no value.
func values(text string) string {
	var found []string
	for n := range All(text) {
		if value, ok := n.Value(); ok {
			found = append(found, value.RatString())
		} else {
			found = append(found, "?")
		}
	}
	return strings.Join(found, " ")
}

func TestAll(t *testing.T) {
	for text, want := range map[string]string{
		"no digits. - , /":                          "",
		"1,000.50 and 12,345,678.":                  "2001/2 12345678",
		"1,2,3 or 12,34 or 100,2000 or 0,125":       "1 2 3 12 34 100 2000 0 125",
		`1{,}000 2\,000 3,\!000`:                    "1000 2000 3000",
		".5 -.25 No.7 ...8 007 010/08":              "1/2 -1/4 7 8 7 5/4",
		`-1 (-2) x=-3 −4 -$5 $-6 -\$7 **-8** 是-9`:   "-1 -2 -3 -4 -5 -6 -7 -8 -9",
		"5-3, 10–12, COVID-19, (1)-2, 5%-6%, so--7": "5 3 10 12 19 1 2 5 6 7",
		"- 5\n- 6":                "5 6",
		"3/4, -1/2, $18/day, 1/0": "3/4 -1/2 18 ?",
		"12/25/2020 2020-12-25":   "12 25 2020 2020 12 25",
		"1 1/2, -2½, ⅓, 4 9/2":    "3/2 -5/2 1/3 4 9/2",
		`\frac{3}{4} -\dfrac{1}{8}, \frac{-1}{2}, \frac12, 1\frac{1}{4}`: "3/4 -1/8 -1/2 1/2 5/4",
		`\frac{x}{4}`: "4",
		"50% 12.5 %":  "50 25/2",
		`1e3 2.5E-1 3 eggs 4e 2 x 10^3 5\times10^{-1} 6 x 10`: "1000 1/4 3 4 2000 1/2 6 10",
		`24 cm^2, 7 m^{3}, 9 s^-1, 5 m², CO2, x_1, 90^\circ`:  "24 7 9 5 90",
		`\approx18 \approx-2 _3_ 4th 共5个`:                     "18 -2 3 4 5",
		"2^10 1e99999999 " + strings.Repeat("9", 300):         "? ? ?",
	} {
		if got := values(text); got != want {
			t.Errorf("%.70q holds %q, want %q", text, got, want)
		}
	}
}

func TestAWrittenNumberReadsBack(t *testing.T) {
	english := message.NewPrinter(language.English)
	property.Check(t, func(t *rapid.T) {
		number := rapid.Int64().Draw(t, "number")
		cents := big.NewRat(number, 100)
		before := rapid.SampledFrom([]string{"", "It is ", "$", "**", `\boxed{`, "3 + 4 = "}).Draw(t, "before")
		after := rapid.SampledFrom([]string{"", ".", ", in all", "%", "}", " cm^2"}).Draw(t, "after")
		for text, want := range map[string]*big.Rat{
			english.Sprintf("%d", number): big.NewRat(number, 1), cents.FloatString(2): cents, cents.String(): cents,
		} {
			last, _ := Last(before + text + after)
			if got, ok := last.Value(); !ok || got.Cmp(want) != 0 {
				t.Fatalf("%q ends with %v", before+text+after, got)
			}
		}
	})
}

func FuzzAll(f *testing.F) {
	for _, seed := range []string{"-$1,000.50", `1\frac{-1}{2}`, "2 x 10^{3}", "1/2/3", "⅓\xc2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		rest := text
		for n := range All(text) {
			var inOrder bool
			if _, rest, inOrder = strings.Cut(rest, n.Text); !inOrder || n.Text == "" {
				t.Fatalf("%q is not the next part of %q", n.Text, text)
			}
			if value, ok := n.Value(); ok && values(n.Text) != value.RatString() {
				t.Fatalf("%q is %v in %q, but %s alone", n.Text, value, text, values(n.Text))
			}
		}
	})
}
