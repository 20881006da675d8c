package cli

import (
	"context"
	"fmt"
	"time"

	"tipster/task"
	"tipster/teach"
)

// dryRunJSON is what `teach --dry-run --json` prints.
type dryRunJSON struct {
	Train      int     `json:"train"`
	Validation int     `json:"validation"`
	Test       int     `json:"test"`
	Request    string  `json:"request"`
	Steps      int     `json:"steps"`
	TestRows   int     `json:"n"`
	Calls      int     `json:"rollouts"`
	Seconds    float64 `json:"seconds"`
}

// dryRun shows what a run would be given and would take.
func (con console) dryRun(ctx context.Context, config teach.Config, models *models, asJSON bool) error {
	if err := models.equip(ctx, &config); err != nil {
		return err
	}
	f, err := teach.Preview(ctx, config)
	if err != nil {
		return err
	}
	student, err := models.open(ctx, teach.StudentRole, config.Settings.Student, config.Settings)
	if err != nil {
		return err
	}
	request, err := student.Render(f.Request.Input)
	if err != nil {
		return err
	}
	t := config.Task
	if asJSON {
		return con.stdout.jsonLine(dryRunJSON{len(t.Train), len(t.Validation), len(t.Test), request, f.Steps, f.TestRows, f.Calls, f.Time.Seconds()})
	}
	con.stdout.table([][]string{
		{"Split", "rows", "from"}, splitRow("train", t.Train), splitRow("validation", t.Validation), splitRow("test", t.Test),
	})
	con.stdout.printf("\nThe first training row, as the student will see it:\n\n%s\n\n", request)
	con.stdout.printf("Its target: %s\nReplies have up to %s, at temperature %v, and are scored by %s (%s).\n\n",
		t.Train[0].Target, counted(t.Sampling.MaxTokens, "token"), t.Sampling.Temperature, t.VerifierName, t.Metric.Name)
	con.stdout.printf("Estimated time: %s for %s, going by a short timing (%s a student call).\n",
		f.Time.Round(time.Second), config.Method, f.ReplyTime.Round(100*time.Microsecond))
	con.stdout.printf("That is about %s, %s and %s. The run would be written to %s\n",
		counted(f.Steps, "step"), counted(f.Calls, "student call"), counted(f.TestRows, "test row"), config.Out)
	return nil
}

func splitRow(name string, examples []task.Example) []string {
	return []string{name, fmt.Sprint(len(examples)), examples[0].File}
}
