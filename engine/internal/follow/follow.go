// Package follow runs one query again and again, each time over just the
// transactions that have committed since. It is a sink of package feed.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// Options are those of engine.FollowOptions.
type Options struct {
	Query string
	Rows  func(*session.Rows) error
	Warn  func(message string)
}

// Run follows until ctx ends or something fails. It never returns nil.
func Run(ctx context.Context, logs feed.Logs, options Options) error {
	if err := logs.Host.Inspect(ctx, options.Query, check); err != nil {
		return err
	}
	f, err := feed.New(ctx, logs, feed.Options{Follow: true, Warn: options.Warn})
	if err != nil {
		return err
	}
	err = f.Run(ctx, nil, feed.Sink{Write: func(ctx context.Context, _ *feed.Changes) error {
		rows, err := logs.Host.Query(ctx, options.Query)
		if isMissingTable(err) {
			return nil // A typed table is gone while no log has its changes, as after a purge.
		}
		if err != nil {
			return err
		}
		err = cmp.Or(options.Rows(rows), rows.Close())
		f.Warn(rows.Warnings())
		return err
	}})
	// With one server's logs, a new run can take up there with --from.
	if reached := f.Reached(); len(reached) == 1 && ctx.Err() == nil {
		return fmt.Errorf("%w\nfollowed up to %s", err, reached[0].Place())
	}
	return err
}

func isMissingTable(err error) bool {
	failure, ok := errors.AsType[*session.Error](err)
	return ok && (failure.Code == mysql.ER_NO_SUCH_TABLE || failure.Code == mysql.ER_BAD_DB_ERROR)
}
