// Package follow runs one query again and again, each time over just the
// transactions that have committed since. It is a sink of package feed.
package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// Options are those of engine.FollowOptions.
type Options struct {
	Query      string
	Checkpoint string
	Rows       func(*session.Rows) error
	Warn       func(message string)
}

// stepBytes bounds what a follower with a checkpoint gives again after a kill.
const stepBytes = 64 << 20

// Run follows until ctx ends or something fails. It never returns nil.
func Run(ctx context.Context, logs feed.Logs, options Options) (err error) {
	f := &follower{session: logs.Host.Session(session.Client{}), Options: options}
	defer f.session.Close()
	// The init file sees all of the logs, and not just the first step's.
	if err := f.session.Start(ctx); err != nil {
		return err
	}
	sink, feedOptions := feed.Sink{Write: f.write}, feed.Options{Follow: true, Warn: options.Warn}
	var start decoder.Checkpoint
	if options.Checkpoint != "" {
		file, openErr := openCheckpointFile(options.Checkpoint)
		if openErr != nil {
			return openErr
		}
		defer func() {
			if closeErr := file.close(); closeErr != nil {
				err = closeErr
			}
		}()
		start, sink.Commit, sink.Pause, feedOptions.StepBytes = file.reached, file.advance, file.saveIfDue, stepBytes
	}
	// With a checkpoint, the query's names may be known only from that.
	if start == nil {
		if err := f.inspect(ctx); err != nil {
			return err
		}
	}
	if f.feed, err = feed.New(ctx, logs, feedOptions); err != nil {
		return err
	}
	err = f.feed.Run(ctx, start, sink)
	// With one server's logs, a new run can take up there with --from.
	if reached := f.feed.Reached(); len(reached) == 1 && ctx.Err() == nil {
		return fmt.Errorf("%w\nfollowed up to %s", err, reached[0].Place())
	}
	return err
}

type follower struct {
	Options
	session *session.Session
	feed    *feed.Feed
	// inspected: the query is one that can be followed.
	inspected bool
}

func (f *follower) inspect(ctx context.Context) (err error) {
	if !f.inspected {
		err = f.session.Inspect(ctx, f.Query, check)
	}
	f.inspected = err == nil
	return err
}

func (f *follower) write(ctx context.Context, _ *feed.Changes) error {
	var rows *session.Rows
	err := f.inspect(ctx)
	if err == nil {
		rows, err = f.session.Query(ctx, f.Query)
	}
	if isMissingTable(err) {
		// A typed table is gone while no log has its changes, as after a purge. At a start, that may as well be a misspelling.
		if !f.inspected {
			f.feed.Warn([]string{err.Error() + "; waiting for its first change"})
		}
		return nil
	}
	if err != nil {
		return err
	}
	f.feed.PassingOn()
	err = cmp.Or(f.Rows(rows), rows.Close())
	f.feed.Warn(rows.Warnings())
	return err
}

func isMissingTable(err error) bool {
	failure, ok := errors.AsType[*session.Error](err)
	return ok && (failure.Code == mysql.ER_NO_SUCH_TABLE || failure.Code == mysql.ER_BAD_DB_ERROR)
}
