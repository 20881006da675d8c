package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"tipster/engine/store"
	"tipster/lm"
)

func (con console) pullCommand() *cli.Command {
	return &cli.Command{
		Name:      "pull",
		Usage:     "download and convert a model, or merge a tune run for llama.cpp",
		UsageText: "tipster pull M [--out FILE.gguf] [FLAGS]",
		Description: example("M is "+modelForms+".\nPrints the path of its GGUF file. A tune run is merged into its base model. Only --offline and\n--threads matter among the flags that every command with a model takes.",
			"tipster pull "+defaultModel+" --out smollm2.gguf"),
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "out", Usage: "also write the model to `FILE.gguf`"},
			jsonFlag(),
		}, engineFlags()...),
		Action: con.pull,
	}
}

type pulled struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
}

func (con console) pull(c *cli.Context) error {
	if err := wantArguments(c, "a model, such as "+defaultModel); err != nil {
		return err
	}
	if lm.IsEndpoint(c.Args().First()) {
		return errors.New("an endpoint's model stays on its server, and a web address is not downloaded; give " + modelForms)
	}
	options, err := con.engineOptions(c)
	if err != nil {
		return err
	}
	how := store.Options{Offline: options.Offline, Threads: options.Threads, Progress: options.Progress}
	model, err := store.Resolve(c.Context, c.Args().First(), how)
	con.stderr.clear()
	if err != nil {
		return err
	}
	result := pulled{Path: model.Path}
	if out := c.String("out"); out != "" {
		if err := store.Export(model, out); err != nil {
			return err
		}
		result.Path = out
	} else if model.Tuned() {
		con.stderr.logf("the cache keeps only the latest merged models; give --out for a file that stays")
	}
	if c.Bool("json") {
		result.SHA256, err = model.FileHash(c.Context, how)
		con.stderr.clear()
		if err != nil {
			return err
		}
		return con.stdout.jsonLine(result)
	}
	con.stdout.printf("%s\n", result.Path)
	return nil
}
