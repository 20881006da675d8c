// Package run owns the folder that a run writes: its files, its lock, and the rule that no work in
// it is overwritten. docs/runs.md describes the format.
package run

import "path/filepath"

// Format is the version of the folder that this package writes, and the newest that it reads.
const Format = 3

// The files of a run.
const (
	ManifestFile       = "run.toml"
	EventsFile         = "events.jsonl"
	PromptsFile        = "prompts.jsonl"
	PromptFile         = "prompt.txt"
	RequestFile        = "request.json"
	PolicyFile         = "policy.json"
	AdapterFile        = "teacher-adapter.gguf"
	ResultFile         = "result.json" // written last: a run that has it is finished
	ReportFile         = "report.html"
	StudentAdapterFile = "student-adapter.gguf"
	TrainedRowsFile    = "trained-rows.txt" // what the student has been trained on, in this run and those before it
	SplitsDir          = "splits"
	RolloutsDir        = "rollouts"

	CheckpointDir = "checkpoint"
	JournalFile   = CheckpointDir + "/journal"
	SnapshotFile  = CheckpointDir + "/optimizer"

	scratchDir  = CheckpointDir + "/scratch" // files on their way into place
	stageDir    = scratchDir + "/replay"
	earlierDir  = "earlier"
	lockFile    = ".lock"
	asidePrefix = "unfinished-"
)

// SplitFile names the file of a saved split, within a run's folder.
func SplitFile(split string) string { return filepath.Join(SplitsDir, split+".jsonl") }
