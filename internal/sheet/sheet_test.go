package sheet

import (
	"slices"
	"testing"
)

func TestFormulasStayTextAndNumbersStayNumbers(t *testing.T) {
	got := slices.Concat(Texts("=1+1", " @SUM(A1)", "-x", "+x", "\tx", "a=b", ""), Numbers(-0.5, 1e-7))
	want := []string{"'=1+1", "' @SUM(A1)", "'-x", "'+x", "'\tx", "a=b", "", "-0.5", "0.0000001"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
