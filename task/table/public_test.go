package table

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestPublishedFiles(t *testing.T) {
	folder := os.Getenv("TIPSTER_DATA")
	if folder == "" {
		t.Skip("TIPSTER_DATA does not name the folder of public data")
	}
	for path, want := range map[string]struct {
		rows   int
		column Column
	}{
		"asset/asset.test":            {359, Column{Name: "target", Nested: true}},
		"samsum/test.src":             {819, Column{Name: "target"}},
		"countdown/train_10k.parquet": {10_000, Column{Name: "reward_model.ground_truth.target"}},
		"countdown/test.parquet":      {1024, Column{Name: "prompt", Nested: true, Chat: true}},
		"countdown/sft-outputs.jsonl": {50, Column{Name: "ground_truth.numbers", Nested: true}},
		"formats/class-label.parquet": {210, Column{Name: "label", Labels: []string{"billing", "delivery", "product"}}},
		"formats/trec_val.jsonl":      {200, Column{Name: "messages", Nested: true, Chat: true}},
		"gsm8k/train.parquet":         {7473, Column{Name: "answer"}},
		"gsm8k/test.jsonl":            {1319, Column{Name: "answer"}},
	} {
		got, err := Read(filepath.Join(folder, path), hints)
		check(t, err)
		if len(got.Rows) != want.rows || !slices.ContainsFunc(got.Columns, func(c Column) bool {
			return c.Name == want.column.Name && c.Nested == want.column.Nested && c.Chat == want.column.Chat && slices.Equal(c.Labels, want.column.Labels)
		}) {
			t.Errorf("%s: got %d rows under %+v", path, len(got.Rows), got.Columns)
		}
	}
	for _, oneColumn := range []bool{false, true} {
		_, err := Read(filepath.Join(folder, "formats/samsum-test.csv"), Hints{OneColumn: oneColumn})
		wantError(t, err, "line 2", "wrong separator")
	}
}
