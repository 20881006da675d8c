package cli

import (
	"cmp"
	"slices"

	"github.com/urfave/cli/v2"

	"tipster/teach"
	"tipster/verifier"
)

// taskFlags are the flags of every command that scores a student on a task.
func taskFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "task", Usage: "a built-in task's `NAME`, such as demo, or a TOML file"},
		&cli.StringFlag{Name: "data", Usage: "examples, in a `FILE`: CSV, TSV, JSON, JSON Lines, Parquet, .xlsx or aligned lines"},
		&cli.StringFlag{Name: "val", DefaultText: "a part of --data", Usage: "a `FILE` of examples to choose the prompt on"},
		&cli.StringFlag{Name: "test", DefaultText: "a part of --data", Usage: "a `FILE` of examples to score the prompt on"},
		&cli.StringFlag{Name: "input", Usage: "the input's `COLUMN`, or a template such as '{subject}: {body}'"},
		&cli.StringFlag{Name: "target", Usage: "the right answer's `COLUMN`"},
		verifierFlag(), labelsFlag(), metricFlag(),
		&cli.StringFlag{Name: "base-prompt", Usage: "the prompt to beat, as `TEXT`"},
		&cli.StringFlag{Name: "placement", DefaultText: "system; auto also tries other layouts", Usage: "put the prompt in `PLACE`: system, user, each for every user turn, or raw for no chat template"},
		&cli.StringFlag{Name: "student", DefaultText: defaultModel, Usage: "the frozen model `M` that the prompt is for; it may be " + endpointForm},
		judgeFlag(),
		&cli.Uint64Flag{Name: "seed", Usage: "seed the run with `N`"},
	}
}

func verifierFlag() cli.Flag {
	return &cli.StringFlag{Name: "verifier", Usage: "score replies with `V`: " + list(verifier.Names())}
}

func labelsFlag() cli.Flag {
	return &cli.StringFlag{Name: "labels", Usage: "the labels, as `a,b,c`; they also name the targets 0, 1, ..."}
}

func metricFlag() cli.Flag {
	return &cli.StringFlag{Name: "metric", DefaultText: "by verifier", Usage: "sum up by `METRIC`, such as macro-f1, balanced-accuracy or rouge-l"}
}

func judgeFlag() cli.Flag {
	return &cli.StringFlag{Name: "judge", DefaultText: largerModel, Usage: "the model `M` of the judge verifier"}
}

func configFlag() cli.Flag {
	return &cli.StringFlag{Name: "config", Usage: "read settings from a TOML `FILE`; flags override it"}
}

// readSettings applies --config, those of flags and engineFlags that were given, and --set, in that
// order, over what teach.Resolve puts under them.
func readSettings(c *cli.Context, flags []cli.Flag) (teach.Settings, error) {
	settings, err := teach.Resolve(func(s *teach.Settings) error { return applyFlags(c, flags, s) })
	nameModels(&settings)
	return settings, err
}

func applyFlags(c *cli.Context, flags []cli.Flag, s *teach.Settings) error {
	if c.IsSet("config") {
		if err := s.LoadFile(c.String("config")); err != nil {
			return err
		}
	}
	return eachSetting(c, slices.Concat(flags, engineFlags()), s.Set)
}

// nameModels gives each role that is needed its default model, and clears the others.
func nameModels(s *teach.Settings) {
	for _, role := range s.Roles() {
		switch {
		case !role.Needed:
			*role.Model = ""
		case role.Name == teach.StudentRole || role.Name == teach.TeacherRole:
			*role.Model = cmp.Or(*role.Model, defaultModel)
		case role.Name == teach.MutatorRole && s.Method == "auto": // which then needs no second model in memory
			*role.Model = cmp.Or(*role.Model, s.Teacher, defaultModel)
		default:
			*role.Model = cmp.Or(*role.Model, largerModel)
		}
	}
}
