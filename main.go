// Tipster learns the prompt that makes a frozen language model best at a task.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"tipster/internal/cli"
)

// echoWindow is how soon a second signal counts as the first again: timeout(1) and other
// supervisors signal a process, and then its whole group.
const echoWindow = 100 * time.Millisecond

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
		first := time.Now()
		for range signals {
			if time.Since(first) > echoWindow {
				os.Exit(cli.Interrupted)
			}
		}
	}()
	return ctx
}
