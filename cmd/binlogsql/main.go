// Command binlogsql answers SQL over MySQL binary logs.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

// stopGrace is how long a command has to tidy up after a signal, unless another
// comes. It may be stuck where no context reaches: writing to a pipe that nobody reads.
const stopGrace = 5 * time.Second

var errInterrupted = errors.New("interrupted")

func main() {
	con := console.New(os.Stdout, os.Stderr)
	ctx, cancel := context.WithCancelCause(context.Background())
	con.WatchReader(func() { cancel(console.ErrReaderGone) })
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(errInterrupted)
		select {
		case <-signals:
		case <-time.After(stopGrace):
		}
		con.Fail(errInterrupted)
		os.Exit(exitFailure)
	}()

	err := dispatch(ctx, con, os.Args[1:])
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = context.Cause(ctx)
	}
	if err == nil || errors.Is(err, console.ErrReaderGone) {
		return
	}
	con.Fail(err)
	if errors.As(err, new(usageError)) {
		os.Exit(exitUsage)
	}
	os.Exit(exitFailure)
}
