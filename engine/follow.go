package engine

import (
	"context"
	"errors"

	"github.com/binlogsql/binlogsql/engine/internal/follow"
)

// FollowOptions say what Follow runs, and who gets its rows and warnings.
type FollowOptions = follow.Options

// Follow gives a query's rows, and then its further rows as they commit, each once
// and in log order, until ctx ends or something fails. It waits for a server that is
// down. It refuses a query that does more than filter and project one table.
func (e *Engine) Follow(ctx context.Context, options FollowOptions) error {
	if e.options.To != "" {
		return errors.New("following has no end: leave out --to")
	}
	ctx, stop := e.whileOpen(ctx)
	defer stop()
	return follow.Run(ctx, e.host, e.catalog, options)
}

// whileOpen returns a context that also ends when the engine is closed.
func (e *Engine) whileOpen(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	open := e.host.Context()
	detach := context.AfterFunc(open, func() { cancel(context.Cause(open)) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}
