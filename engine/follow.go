package engine

import (
	"context"
	"errors"

	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/engine/internal/follow"
	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// FollowOptions say what Follow runs, and who gets its rows and warnings.
type FollowOptions struct {
	// Query filters and projects one table of the logs.
	Query string
	// Checkpoint, if set, is the path of a file that keeps the place up to which Rows has returned nil. Where the
	// file is there, Follow goes on from that place, and Options.From no longer counts.
	Checkpoint string
	// Rows gets the query's result over the logs as they are, and then over each set
	// of new transactions. A result may be empty, and DDL can change the columns of
	// a typed table. Rows that it leaves unread are lost.
	Rows func(*Rows) error
	// Warn, if set, gets each warning once.
	Warn func(message string)
}

// Follow gives a query's rows, and then its further rows as they commit, each once
// and in log order, until ctx ends, the engine is closed or something fails. It waits for a
// server that is down, and goes on by GTID after a failover.
// It refuses a query that does more than filter and project one table.
//
// Close waits for Follow, so to stop it from Rows, return an error or end ctx.
func (e *Engine) Follow(ctx context.Context, options FollowOptions) error {
	switch {
	case e.options.To != "":
		return errors.New("following has no end: leave out --to")
	case options.Rows == nil:
		return errors.New("FollowOptions.Rows is not set")
	}
	return e.withFeed(ctx, func(ctx context.Context, logs feed.Logs) error {
		return follow.Run(ctx, logs, follow.Options{
			Query: options.Query, Checkpoint: options.Checkpoint, Warn: options.Warn,
			Rows: func(rows *session.Rows) error { return options.Rows(newRows(rows)) },
		})
	})
}
