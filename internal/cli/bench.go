package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/urfave/cli/v2"

	"tipster/bench"
	"tipster/engine"
	"tipster/lm"
	"tipster/teach"
)

func (con console) benchCommand() *cli.Command {
	description := "Times each workload after a short warm-up, without loading. With no name, those with a * run."
	for _, workload := range bench.Workloads() {
		if workload.Default {
			workload.Name += " *"
		}
		description += fmt.Sprintf("\n   %-13s %s", workload.Name, workload.Summary)
		if workload.Large {
			description += ", on SmolLM2-1.7B unless --model is given"
		}
	}
	description += fmt.Sprintf("\n   %-13s every one of them that is not for a GPU", bench.All)
	return &cli.Command{
		Name:        "bench",
		Usage:       "time the engine on this computer, and servers beside it",
		UsageText:   "tipster bench [WORKLOAD]... [FLAGS]",
		Description: example(description, "tipster bench labels rollouts --repeats 3 --peer vllm=http://localhost:8000/v1"),
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "model", Value: defaultModel, Usage: "the model `M`: " + modelForms},
			&cli.StringSliceFlag{Name: "peer", Usage: "also time an OpenAI-compatible server of that model, as `NAME=URL`"},
			&cli.Uint64Flag{Name: "seed", DefaultText: "0; with a peer, a new one", Usage: "seed the text with `N`"},
			&cli.IntFlag{Name: "repeats", Value: 1, Usage: "report the median of `N` passes"},
			switchFlag("requests", "time nothing, and print a workload's chats as generate reads them"),
			jsonFlag(),
		}, engineFlags()...),
		Action: con.bench,
	}
}

type timings struct {
	bench.Setup
	Seed    uint64         `json:"seed"`
	Peers   []*peer        `json:"peers,omitempty"`
	Results []bench.Result `json:"results"`
}

func (con console) bench(c *cli.Context) error {
	workloads, err := bench.Select(c.Args().Slice())
	if err != nil {
		return err
	}
	repeats, repeatsErr := atLeastOne(c, "repeats")
	settings := teach.Settings{Traffic: peerTraffic}
	options, optionsErr := con.modelOptions(c, &settings)
	peers, peersErr := parsePeers(c.StringSlice("peer"))
	if err := cmp.Or(repeatsErr, optionsErr, peersErr); err != nil {
		return err
	}
	report := timings{Seed: c.Uint64("seed"), Peers: peers}
	if c.Bool("requests") {
		return con.printRequests(workloads, report.Seed)
	}
	if len(peers) > 0 && !c.IsSet("seed") {
		report.Seed = uint64(rand.Uint32()) // a server may still have the last command's text in its cache
	}
	if report.Setup, err = con.fetchModels(c, workloads, options); err != nil {
		return err
	}
	var failures []error
	for _, p := range peers {
		defer con.connectPeer(c.Context, p, settings.Traffic)()
	}
	for _, workload := range workloads {
		con.stderr.logf("%s: %s", workload.Name, workload.Summary)
		result, err := workload.Run(con.counting(c.Context, workload.Name), benchModel(c, workload), options, report.Seed, repeats)
		con.stderr.clear()
		if failures = append(failures, err); err == nil {
			report.Results = append(report.Results, result)
		} else if c.Err() != nil {
			break
		}
	}
	// Peers come last: one that fails or times out may go on computing.
	for _, p := range peers {
		failures = append(failures, con.timePeer(c.Context, p, report))
	}
	switch {
	case len(report.Results) == 0:
	case c.Bool("json"):
		failures = append(failures, con.stdout.jsonLine(report))
	default:
		report.print(con.stdout)
	}
	return errors.Join(failures...)
}

func benchModel(c *cli.Context, workload bench.Workload) string {
	if workload.Large && !c.IsSet("model") {
		return largerModel
	}
	return c.String("model")
}

// fetchModels opens and closes each model, so that downloads and faults come before any timing. It
// describes the main one, which is the larger only if nothing else runs.
func (con console) fetchModels(c *cli.Context, workloads []bench.Workload, options engine.Options) (main bench.Setup, _ error) {
	var opened []string
	for _, workload := range workloads {
		name := benchModel(c, workload)
		if slices.Contains(opened, name) {
			continue
		}
		model, err := con.open(c.Context, "model", name, options)
		if err != nil {
			return main, err
		}
		if opened = append(opened, name); len(opened) == 1 || !workload.Large {
			main = bench.Describe(name, model)
		}
		model.Close()
	}
	return main, nil
}

// counting shows the engine's progress through each pass.
func (con console) counting(ctx context.Context, name string) context.Context {
	return engine.WithProgress(ctx, func(done, total int) {
		con.stderr.count(name, done, total)
		if done == total {
			con.stderr.clear() // the next pass has a pace of its own
		}
	})
}

func (con console) printRequests(workloads []bench.Workload, seed uint64) error {
	requests := workloads[0].Requests(seed)
	if len(workloads) > 1 || len(requests) == 0 {
		return errors.New("--requests needs the name of one workload that a server could do, such as labels")
	}
	for _, request := range requests {
		if err := con.stdout.jsonLine(map[string][]lm.Message{"messages": request.Messages}); err != nil {
			return err
		}
	}
	return nil
}
