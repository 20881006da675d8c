package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"tipster/engine"
	"tipster/teach"
)

const (
	defaultModel = "HuggingFaceTB/SmolLM2-360M-Instruct"
	largerModel  = "HuggingFaceTB/SmolLM2-1.7B-Instruct" // the default mutator and judge
	modelForms   = "a GGUF file, a Hugging Face folder, a hub name, a tune run or random:SHAPE"
	endpointForm = "an endpoint, http://host/v1#model"
)

// engineFlags are the flags of every command with a model.
func engineFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "device", DefaultText: "auto", Usage: "compute on `DEVICE`: auto, cpu, cuda, or a name that doctor lists"},
		&cli.IntFlag{Name: "threads", DefaultText: "all cores", Usage: "compute with `N` threads"},
		switchFlag("offline", "download no model; an endpoint that you name is still called"),
		&cli.StringSliceFlag{Name: "set", KeepSpace: true, Usage: "change a setting, as `KEY=VALUE`"},
	}
}

// eachSetting calls set for those of flags that were given, and then for every --set, which
// therefore wins. A flag's setting has the flag's name, with underscores.
func eachSetting(c *cli.Context, flags []cli.Flag, set func(key, value string) error) error {
	for _, flag := range flags {
		if name := flag.Names()[0]; name != "set" && c.IsSet(name) {
			if err := set(strings.ReplaceAll(name, "-", "_"), c.String(name)); err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
		}
	}
	for _, pair := range c.StringSlice("set") {
		key, value, ok := strings.Cut(pair, "=")
		if before, _, found := strings.Cut(pair, "://"); found {
			pair = before + "://..." // an address may hold a password
		}
		if !ok {
			return fmt.Errorf("--set %s: write it as KEY=VALUE", pair)
		}
		if err := set(strings.TrimSpace(key), value); err != nil {
			return fmt.Errorf("--set %s: %w", pair, err)
		}
	}
	return nil
}

// engineOptions reads engineFlags for a command that has no other settings.
func (con console) engineOptions(c *cli.Context) (engine.Options, error) {
	return con.modelOptions(c, nil)
}

// modelOptions also reads the settings of an endpoint into s, unless that is nil.
func (con console) modelOptions(c *cli.Context, s *teach.Settings) (engine.Options, error) {
	known := []string{"device", "offline", "precision", "threads"}
	if s != nil {
		known = append(known, trafficSettings...)
	}
	options := engine.Options{Progress: con.stderr.transfer}
	err := eachSetting(c, engineFlags(), func(key, value string) (err error) {
		switch key {
		case "device":
			options.Device = value
		case "precision":
			options.Precision = value
		case "threads":
			if options.Threads, err = strconv.Atoi(value); err != nil || options.Threads < 0 {
				return fmt.Errorf("%q is not a number of threads; give 1 or more, or 0 for all cores", value)
			}
		case "offline":
			if options.Offline, err = strconv.ParseBool(value); err != nil {
				return fmt.Errorf("%q is neither true nor false", value)
			}
		default:
			if !slices.Contains(known, key) {
				return fmt.Errorf("%s has no setting %q; use one of %s", c.Command.Name, key, strings.Join(known, ", "))
			}
			return setChecked(s, key, value)
		}
		return nil
	})
	return options, err
}

// open loads a model and says where it will run.
func (con console) open(ctx context.Context, role, name string, options engine.Options) (*engine.Model, error) {
	model, err := engine.Open(ctx, name, options)
	con.stderr.clear()
	if err != nil {
		return nil, err
	}
	info := model.Info()
	if info.Runner == engine.LibllamaRunner {
		info.Device += ", through libllama"
	}
	con.stderr.logf("%s: %s (%s, %.1fM parameters, %s on %s)",
		role, name, info.Architecture, float64(info.Parameters)/1e6, info.Precision, info.Device)
	return model, nil
}
