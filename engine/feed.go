package engine

import (
	"context"

	"github.com/binlogsql/binlogsql/engine/internal/feed"
)

// withFeed runs a command that reads the change feed. As with a query, its memory is on the engine's
// budget, and Close ends its context and waits for it.
func (e *Engine) withFeed(ctx context.Context, command func(context.Context, feed.Logs) error) error {
	ctx, done, err := e.host.Work(ctx)
	if err != nil {
		return publicError(err)
	}
	defer done()
	return publicError(command(ctx, feed.Logs{Host: e.host, Catalog: e.catalog, Source: e.logs, Threads: e.logs.Threads(), Progress: e.options.Progress}))
}
