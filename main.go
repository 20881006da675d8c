// Tipster learns the prompt that makes a frozen language model best at a task.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"tipster/internal/cli"
)

func main() {
	// Caught, a closed pipe is a failed write like any other; uncaught, it kills the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(cli.Run(untilInterrupted(), os.Args, os.Stdin, os.Stdout, os.Stderr))
}

// untilInterrupted returns a context that the first Ctrl-C or SIGTERM cancels. The second exits.
func untilInterrupted() context.Context {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		cancel()
		<-signals
		os.Exit(cli.Interrupted)
	}()
	return ctx
}
