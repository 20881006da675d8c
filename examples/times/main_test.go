package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestOnARandomModel(t *testing.T) {
	t.Setenv("TIPSTER_CACHE", t.TempDir())
	out := filepath.Join(t.TempDir(), "run")
	var first, stored strings.Builder
	for _, printed := range []*strings.Builder{&first, &stored} {
		if err := learnAndAnswer(t.Context(), "random:tiny-llama", out, printed); err != nil {
			t.Fatal(err)
		}
	}
	if got := first.String(); !strings.HasPrefix(got, "0.00 to 0.00 on ") || strings.Count(got, " -> ") != 2 || stored.String() != got {
		t.Errorf("got:\n%s\nand then:\n%s", got, &stored)
	}
}
