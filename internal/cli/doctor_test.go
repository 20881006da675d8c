package cli

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"tipster/engine"
)

func TestDoctor(t *testing.T) {
	tipster(t, "doctor").succeeds("ggml", "CPU", "kernels", os.Getenv("TIPSTER_CACHE"), ": ok")

	report := decode[diagnosis](t, tipster(t, "doctor", "--json").succeeds(`"ok":true`).stdout)
	tipster(t, "pull", tiny).succeeds(report.Cache)
	if len(report.Libraries) == 0 || len(report.Devices) == 0 || len(report.Checks) == 0 || report.Kernels == "" {
		t.Errorf("a part is missing from %+v", report)
	}
}

func TestDoctorReportsWhatItCanWhenTheCheckCannotRun(t *testing.T) {
	got := tipster(t, "doctor", "--json", "--device", "abacus")
	if report := decode[diagnosis](t, got.stdout); got.status != Failed || report.OK || len(report.Devices) == 0 {
		t.Errorf("status %d with %+v", got.status, report)
	}
	wantPhrases(t, got.stderr, "tipster: ", "abacus")
}

func TestDoctorFailsOnACheckThatIsNotANumber(t *testing.T) {
	checks := []engine.Check{{Name: "logits", Error: 0.01, Limit: 0.1}, {Name: "gradient", Error: math.NaN(), Limit: 0.1}}
	err := failedChecks(checks)
	if err == nil {
		t.Fatal("the checks passed")
	}
	wantPhrases(t, err.Error(), "(gradient)")
	if _, err := json.Marshal(newDiagnosis(engine.SystemInfo{}, "", checks)); err != nil {
		t.Error(err)
	}
}
