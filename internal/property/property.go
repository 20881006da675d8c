// Package property runs rapid's property tests from a fixed seed, so that a run repeats.
package property

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// seed leaves a seed given by -rapid.seed as it is.
var seed = sync.OnceValue(func() error {
	if flag.Lookup("rapid.seed").Value.String() != "0" {
		return nil
	}
	return flag.Set("rapid.seed", "1")
})

// Check is rapid.Check with the fixed seed.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	if err := seed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, holds)
}
