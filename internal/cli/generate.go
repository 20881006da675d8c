package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/urfave/cli/v2"

	"tipster/engine"
	"tipster/lm"
	"tipster/teach"
)

// roundsInACall keeps an endpoint busy, and still prints the replies soon after they were paid for.
const roundsInACall = 32

// An engine call ends at either limit. Larger calls share little more, and memory would grow.
const (
	maxCallRequests = 1 << 15
	maxCallBytes    = 64 << 20
)

func (con console) generateCommand() *cli.Command {
	return &cli.Command{
		Name:      "generate",
		Usage:     "answer a file of requests",
		UsageText: "tipster generate FILE.jsonl --model M [FLAGS]",
		Description: example("Each line of FILE (- is standard input) is one of\n"+lineForms+".\n"+
			"Replies come a line each, in input order, with the request's other fields.",
			"tipster generate chats.jsonl --model "+defaultModel+" --temperature 0.6 --samples 4"),
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "model", Usage: "the model `M`: " + modelForms + "; or " + endpointForm},
			&cli.StringFlag{Name: "adapter", Usage: "a LoRA adapter's GGUF `FILE`"},
			&cli.IntFlag{Name: "samples", Value: 1, Usage: "write `N` replies to each request"},
			&cli.IntFlag{Name: "max-tokens", Value: 256, Usage: "cut a reply off after `N` tokens"},
			switchFlag("ignore-eos", "carry on past the model's end token"),
			&cli.Float64Flag{Name: "temperature", DefaultText: "0, greedy", Usage: "sample at temperature `T`"},
			&cli.IntFlag{Name: "top-k", DefaultText: "all", Usage: "sample among the `K` likeliest tokens"},
			&cli.Float64Flag{Name: "top-p", Value: 1, Usage: "sample among the likeliest tokens that add up to `P`"},
			&cli.Uint64Flag{Name: "seed", Usage: "seed the sampling with `N`"},
			switchFlag("token-ids", "add prompt_ids and output_ids"),
			switchFlag("logprobs", "add each output token's log-probability at temperature 1"),
		}, engineFlags()...),
		Action: con.generate,
	}
}

func (con console) generate(c *cli.Context) error {
	job, err := con.newGeneration(c)
	if err != nil {
		return err
	}
	settings := teach.Defaults()
	options, err := con.modelOptions(c, &settings)
	if err != nil {
		return err
	}
	if job.file, err = openRequests(c.Context, c.Args().First(), con.stdin); err != nil {
		return err
	}
	defer job.file.close()
	lines, err := job.file.each(c.Context, func(*requestLine) error { return nil })
	if err != nil {
		return err
	}
	job.total = lines * job.samples

	if name := c.String("model"); lm.IsEndpoint(name) {
		served, err := con.connect(c.Context, "model", name, settings.Traffic)
		if err != nil {
			return err
		}
		defer served.Close()
		job.model, job.callRequests = served, roundsInACall*settings.Concurrency
		return job.run(c.Context)
	}
	model, err := con.open(c.Context, "model", c.String("model"), options)
	if err != nil {
		return err
	}
	defer model.Close()
	job.model = model
	if c.IsSet("adapter") {
		if job.model, err = model.WithAdapter(c.String("adapter")); err != nil {
			return err
		}
	}
	return job.run(c.Context)
}

// generation is one run of generate.
type generation struct {
	console
	file         *requestFile
	model        lm.Generator
	pattern      lm.Request // what all requests have in common
	samples      int
	tokenIDs     bool
	callRequests int // the most in one call, if not maxCallRequests

	requests    []lm.Request   // waiting for the next engine call
	lines       []*requestLine // the line that each came from
	bytes       int            // the size of those lines
	done, total int
}

func (con console) newGeneration(c *cli.Context) (*generation, error) {
	if err := wantArguments(c, "a FILE of requests"); err != nil {
		return nil, err
	}
	if c.String("model") == "" {
		return nil, usageErrorf(c.Command, "generate needs --model, such as %s", defaultModel)
	}
	if lm.IsEndpoint(c.String("model")) && (c.IsSet("adapter") || c.Bool("token-ids") || c.Bool("logprobs")) {
		return nil, errors.New("--adapter, --token-ids and --logprobs need a local model, not an endpoint")
	}
	samples, err := atLeastOne(c, "samples")
	if err != nil {
		return nil, err
	}
	pattern := lm.Request{
		Sampling: lm.Sampling{
			MaxTokens:   c.Int("max-tokens"),
			Temperature: c.Float64("temperature"),
			TopK:        c.Int("top-k"),
			TopP:        c.Float64("top-p"),
			IgnoreEOS:   c.Bool("ignore-eos"),
		},
		Noise:    lm.Noise{Seed: c.Uint64("seed")},
		Logprobs: c.Bool("logprobs"),
	}
	return &generation{console: con, pattern: pattern, samples: samples, tokenIDs: c.Bool("token-ids")}, pattern.Validate()
}

func (g *generation) run(ctx context.Context) error {
	if _, err := g.file.each(ctx, func(line *requestLine) error { return g.add(ctx, line) }); err != nil {
		return err
	}
	return g.answer(ctx)
}

// add queues a line's samples, and answers the queue whenever it is full.
func (g *generation) add(ctx context.Context, line *requestLine) error {
	g.bytes += line.size
	request := g.pattern
	request.Input, request.Noise.Example = line.input, uint64(line.index)
	for sample := range g.samples {
		request.Noise.Sample = uint64(sample)
		g.requests, g.lines = append(g.requests, request), append(g.lines, line)
		if len(g.requests) >= cmp.Or(g.callRequests, maxCallRequests) || g.bytes >= maxCallBytes {
			if err := g.answer(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// answer empties the queue with one engine call, and prints the replies.
func (g *generation) answer(ctx context.Context) error {
	if len(g.requests) == 0 {
		return nil
	}
	report := func(done, _ int) { g.stderr.count("generating", g.done+done, g.total) }
	report(0, len(g.requests))
	replies, err := g.model.Generate(engine.WithProgress(ctx, report), g.requests)
	g.stderr.clear()
	if fault, ok := errors.AsType[*lm.RequestError](err); ok {
		return g.file.errorAt(g.lines[fault.Index].number, fault.Err)
	}
	if err != nil {
		return err
	}
	for i, reply := range replies {
		if err := g.stdout.jsonLine(g.replyFields(g.lines[i], g.requests[i].Noise.Sample, reply)); err != nil {
			return err
		}
	}
	g.done += len(replies)
	g.requests, g.lines, g.bytes = nil, nil, 0
	return nil
}

// replyFields is a line of output. The reply's fields replace any of the same name in the request.
func (g *generation) replyFields(line *requestLine, sample uint64, reply lm.Reply) map[string]any {
	fields := make(map[string]any)
	for name, value := range line.others {
		fields[name] = value
	}
	fields["index"], fields["sample"], fields["output"], fields["finish"] = line.index, sample, reply.Text, reply.Finish
	if g.tokenIDs {
		fields["prompt_ids"], fields["output_ids"] = reply.PromptIDs, reply.IDs
	}
	if g.pattern.Logprobs {
		fields["logprobs"] = reply.Logprobs
	}
	return fields
}
