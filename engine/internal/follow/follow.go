// Package follow runs one query again and again, each time over just the
// transactions that have committed since.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/tables"
)

// The pause between two looks at the logs doubles while nothing comes.
const (
	shortestPause = 50 * time.Millisecond
	longestPause  = time.Second
)

// Options says what to follow, and who gets it.
type Options struct {
	// Query filters and projects one table of the logs.
	Query string
	// Rows gets the query's result over the logs as they are, and then over each lot
	// of new transactions. A result may be empty, and DDL can change the columns of
	// a typed table. Rows that it leaves unread are lost.
	Rows func(*session.Rows) error
	// Warn, if set, gets each warning once.
	Warn func(message string)
}

type follower struct {
	Options
	host    *session.Host
	catalog *tables.Catalog
	reached decoder.Checkpoint
	warned  map[string]bool
	// away: the server could not be reached at the last look.
	away bool
}

// Run follows until ctx ends or something fails. It never returns nil.
func Run(ctx context.Context, host *session.Host, catalog *tables.Catalog, options Options) error {
	if err := host.Inspect(ctx, options.Query, check); err != nil {
		return err
	}
	f := &follower{Options: options, host: host, catalog: catalog, warned: map[string]bool{}}
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		moved, err := f.look(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			return f.placed(err)
		}
		if moved {
			pause = shortestPause
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// placed says where a new run would take up.
func (f *follower) placed(err error) error {
	if len(f.reached) != 1 {
		return err
	}
	return fmt.Errorf("%w\nfollowed up to %s", err, f.reached[0].Place())
}

func (f *follower) look(ctx context.Context) (moved bool, _ error) {
	_, statement := f.catalog.Begin(ctx)
	snapshot, err := statement.Snapshot(ctx)
	if remote.Unreachable(err) && ctx.Err() == nil {
		if !f.away && f.Warn != nil {
			f.Warn(err.Error() + "; waiting for the server")
		}
		f.away = true
		return false, nil
	}
	if f.away = false; err != nil {
		return false, err
	}
	err = snapshot.After(f.reached, math.MaxInt64, func(increment decoder.Increment) error {
		if err := f.query(ctx, increment.Snapshot); err != nil {
			return err
		}
		f.reached, moved = increment.Checkpoint, true
		return nil
	})
	return moved, err
}

func (f *follower) query(ctx context.Context, snapshot *decoder.Snapshot) error {
	ctx, _ = f.catalog.BeginAt(ctx, snapshot)
	rows, err := f.host.Query(ctx, f.Query)
	// A typed table is gone while no log has its changes, as after a purge.
	if failure, ok := errors.AsType[*session.Error](err); ok && (failure.Code == mysql.ER_NO_SUCH_TABLE || failure.Code == mysql.ER_BAD_DB_ERROR) {
		return nil
	}
	if err != nil {
		return err
	}
	err = f.Rows(rows)
	err = cmp.Or(err, rows.Close())
	for _, message := range rows.Warnings() {
		if !f.warned[message] && f.Warn != nil {
			f.warned[message] = true
			f.Warn(message)
		}
	}
	return err
}
