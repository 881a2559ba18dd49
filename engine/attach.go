package engine

import (
	"context"
	"fmt"

	"github.com/binlogsql/binlogsql/tables"
)

// attach adds Options.Attach to what the catalog will hold. The files count against the budget of ctx.
func (e *Engine) attach(ctx context.Context, options Options, catalog *tables.Options) error {
	catalog.CacheDir, catalog.Threads = options.Source.CacheDir, options.Threads
	for _, argument := range options.Attach {
		detach, err := catalog.Attach(ctx, argument, options.Source.internal().Remote)
		if err != nil {
			return fmt.Errorf("--attach: %w", err)
		}
		e.closers = append(e.closers, detach)
	}
	return nil
}
