// Package cli is tipster's command line: flags, progress and tables. Results go to standard output
// and everything else to standard error.
package cli

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"

	"github.com/urfave/cli/v2"
)

// Exit statuses. 2 is left to mean a crash.
const (
	Done        = 0
	Failed      = 1
	Interrupted = 130
)

// console is what a command reads from and writes to.
type console struct {
	stdin  io.Reader
	stdout *output
	stderr *display
}

// Run carries out a command line, whose first word is the program's name, and returns the exit status.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	con := console{stdin: stdin, stdout: &output{to: stdout}, stderr: newDisplay(stderr)}
	defer con.stderr.clear()

	err := con.run(ctx, args)
	if err == nil {
		err = con.stdout.err
	}
	switch {
	case err == nil:
		return Done
	case ctx.Err() != nil:
		con.stderr.logf("tipster: interrupted")
		return Interrupted
	default:
		con.stderr.logf("tipster: %v", err)
		return Failed
	}
}

func (con console) run(ctx context.Context, args []string) error {
	app := con.app()
	if len(args) > 1 {
		if command := app.Command(args[1]); command != nil {
			words, err := flagsFirst(command, args[2:])
			if err != nil {
				return err
			}
			args = slices.Concat(args[:2], words)
		}
	}
	return app.RunContext(ctx, args)
}

func (con console) app() *cli.App {
	app := &cli.App{
		Name:      "tipster",
		Usage:     "learn the prompt that makes a frozen language model best at a task",
		UsageText: "tipster COMMAND [ARGUMENTS] [FLAGS]",
		Description: example("`tipster COMMAND --help` describes a command.",
			"tipster teach --data reviews.csv --budget 5m"),
		Version: version(),
		Commands: []*cli.Command{
			con.teachCommand(),
			con.evalCommand(),
			con.applyCommand(),
			con.tuneCommand(),
			con.studyCommand(),
			con.reportCommand(),
			con.scoreCommand(),
			con.generateCommand(),
			con.pullCommand(),
			con.benchCommand(),
			con.doctorCommand(),
			con.completionCommand(),
		},
		Action:                    noCommand,
		Writer:                    con.stdout,
		DisableSliceFlagSeparator: true,
		OnUsageError: func(_ *cli.Context, err error, _ bool) error {
			return fmt.Errorf("%w; flags follow the command, and `tipster --help` lists the commands", err)
		},
		// The default handler exits the process, with statuses of its own.
		ExitErrHandler: func(*cli.Context, error) {},
	}
	for _, command := range app.Commands {
		command.HideHelpCommand = true // a file may be called "help"
		command.CustomHelpTemplate = cli.CommandHelpTemplate
		command.OnUsageError = func(_ *cli.Context, err error, _ bool) error {
			return usageErrorf(command, "%w", err)
		}
	}
	return app
}

func noCommand(c *cli.Context) error {
	if !c.Args().Present() {
		return cli.ShowAppHelp(c)
	}
	var names []string
	for _, command := range c.App.Commands {
		names = append(names, command.Name)
	}
	return fmt.Errorf("unknown command %q; use one of %s", c.Args().First(), list(names))
}

// example ends a command's description with a line to try.
func example(description, commandLine string) string {
	return description + "\n\nExample:\n   " + commandLine
}

// version is the tag or commit that the Go toolchain stamped on the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
