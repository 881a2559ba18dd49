package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/engine/internal/replay"
)

// ReplayOptions say which changes Replay applies, and where.
type ReplayOptions struct {
	Target Target
	// Where, if set, is an SQL condition over the table changes.
	Where string
	// Lanes is the most sessions that write at once. Zero means 4, and 1 keeps each source transaction whole.
	Lanes int
	// RewriteDB gives logged databases other names on the target.
	RewriteDB map[string]string
	// Follow goes on with new transactions, until ctx ends. It waits for a source or a target that is down.
	Follow bool
	// Checkpoint names the place that is kept on the target. Without a name, Where, RewriteDB and Options.From must be those of the last run.
	Checkpoint string
	// SessionZone is the offset, such as +09:00, in which the target computes generated columns. It is UTC by default.
	SessionZone string
	// Warn, if set, is given the warnings.
	Warn func(message string)
}

// ReplayResult tells what one call has done, also if it has failed.
type ReplayResult struct {
	// Changes counts rows, and Statements DDL.
	Changes, Statements int64
	// Reached is FILE:POSITION, up to which the target has all that is selected. It is empty if nothing was begun.
	Reached string
}

// Replay applies changes and their DDL to a server, from the checkpoint that it keeps there. However
// it ends, the next call loses nothing and doubles nothing.
func (e *Engine) Replay(ctx context.Context, options ReplayOptions) (ReplayResult, error) {
	if err := options.check(e.options); err != nil {
		return ReplayResult{}, err
	}
	target, err := e.resolve(options.Target, options.SessionZone, "--session-zone")
	if err != nil {
		return ReplayResult{}, err
	}
	var result replay.Result
	err = e.withFeed(ctx, func(ctx context.Context, logs feed.Logs) (err error) {
		result, err = replay.Run(ctx, logs, replay.Options{
			Target: target, Choice: replay.Choice{Where: strings.TrimSpace(options.Where), From: e.options.From, RewriteDB: options.RewriteDB},
			LeavesOut: e.options.IncludeGTIDs != "" || e.options.ExcludeGTIDs != "",
			Lanes:     cmp.Or(options.Lanes, replay.DefaultLanes), Follow: options.Follow, Checkpoint: options.Checkpoint, Warn: options.Warn,
		})
		return err
	})
	return ReplayResult(result), err
}

func (o *ReplayOptions) check(engine Options) error {
	const longestName = 64
	isName := func(name string) bool {
		return utf8.ValidString(name) && utf8.RuneCountInString(name) <= longestName && !strings.HasSuffix(name, " ")
	}
	for from, to := range o.RewriteDB {
		if from == "" || to == "" || to == from || !isName(to) || to == apply.Database || to == "mysql" {
			return fmt.Errorf("--rewrite-db %s=%s does not give one database another name that it can have", from, to)
		}
	}
	switch {
	case o.Lanes < 0 || o.Lanes > replay.MostLanes:
		return fmt.Errorf("--lanes must be from 1 to %d", replay.MostLanes)
	case !isName(o.Checkpoint):
		return fmt.Errorf("a checkpoint's name has at most %d characters, and does not end in a space", longestName)
	case o.Follow && engine.To != "":
		return errors.New("following has no end: leave out --to")
	}
	return nil
}
