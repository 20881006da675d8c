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
		Usage:     "download and convert a model, ahead of going offline",
		UsageText: "tipster pull M [--out FILE.gguf] [FLAGS]",
		Description: example("M is "+modelForms+".\nPrints the path of its GGUF file. Nothing is computed, so only --offline matters among the\nflags that every command with a model takes.",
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
	model, err := store.Resolve(c.Context, c.Args().First(), store.Options{Offline: options.Offline, Progress: options.Progress})
	con.stderr.clear()
	if err != nil {
		return err
	}
	result := pulled{Path: model.Path, SHA256: model.SHA256}
	if out := c.String("out"); out != "" {
		if err := store.Export(model, out); err != nil {
			return err
		}
		result.Path = out
	}
	if c.Bool("json") {
		return con.stdout.jsonLine(result)
	}
	con.stdout.printf("%s\n", result.Path)
	return nil
}
