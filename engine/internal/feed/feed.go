package feed

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"math"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/tables"
)

// The pause between two looks at the logs doubles while nothing comes.
const (
	shortestPause = 50 * time.Millisecond
	longestPause  = time.Second
)

// Logs is the open logs of an engine.
type Logs struct {
	Host    *session.Host
	Catalog *tables.Catalog
	Source  *decoder.Logs
	// Threads is the most workers in a Walk.
	Threads int
	// Progress, if set, is told how many bytes of a Walk are done, of how many.
	Progress func(done, total int64)
}

// Changes is the committed changes in a snapshot, of which some are selected.
type Changes struct {
	Logs
	Snapshot *decoder.Snapshot
	// Statement gathers the warnings about them.
	Statement *tables.Statement
	// Selected is nil if all are. It may also list changes that are not in the snapshot.
	Selected *List
	// Until is the checkpoint after a Feed's step.
	Until decoder.Checkpoint

	// feed and whole are a step's. whole is all the logs.
	feed  *Feed
	whole *decoder.Listing
}

// Options say what a Feed gives.
type Options struct {
	// Where, unless it is blank, is a condition over the table changes. Its subqueries see all the logs.
	Where string
	// StepBytes is about how much log goes into one step. Zero means all that is there.
	StepBytes int64
	// Want is what the sink needs to know of each table, other than through queries.
	Want decoder.Want
	// Follow makes Run wait for new transactions and for a server that is down, and go on after a failover.
	Follow bool
	// Exact cuts the steps with decoder.Sequel.Advance. FirstEnd, if set, is where the first of them must end.
	Exact    bool
	FirstEnd decoder.Place
	// Overlooked are the kinds of notice of which the condition gives no warning.
	Overlooked []decoder.NoticeKind
	// Warn, if set, gets each warning once.
	Warn func(message string)
}

// Sink takes the steps of a Feed, one at a time.
type Sink struct {
	// Write gets a step's changes, which last until it returns. A query in its context sees only that step.
	Write func(ctx context.Context, changes *Changes) error
	// Commit, if set, is called after Write, once the step's warnings are out. A run from its
	// checkpoint gives all later transactions, and none of the earlier ones.
	Commit func(checkpoint decoder.Checkpoint) error
	// Pause, if set, is called before each wait for new transactions.
	Pause func() error
}

// Feed gives each transaction of the logs once, in log order. It is for one goroutine.
type Feed struct {
	logs    Logs
	options Options
	// condition is empty, or fit to stand in a query.
	condition string
	reached   decoder.Checkpoint
	warned    map[string]bool
	// serverDown tells that the server could not be reached at the last look.
	serverDown bool
	// inStep tells that the sink may have passed on some of a step that it has not finished.
	inStep bool
}

// New checks the condition.
func New(ctx context.Context, logs Logs, options Options) (f *Feed, err error) {
	f = &Feed{logs: logs, options: options, warned: map[string]bool{}}
	if strings.TrimSpace(options.Where) != "" {
		f.condition, err = logs.condition(ctx, options.Where)
	}
	return f, err
}

// Run gives the sink what comes after a checkpoint, which is nil for the start of the logs.
// With Options.Follow it goes on until ctx ends or something fails.
func (f *Feed) Run(ctx context.Context, after decoder.Checkpoint, sink Sink) error {
	f.reached = after
	for pause := shortestPause; ; pause = min(2*pause, longestPause) {
		steps, err := f.catchUp(ctx, sink)
		// A log that was purged just after the listing may not have been needed. The next listing tells.
		for retries := 3; retries > 0 && f.options.Follow && !f.inStep && errors.Is(err, fs.ErrNotExist); retries-- {
			steps, err = f.catchUp(ctx, sink)
		}
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil || !f.options.Follow {
			return err
		}
		if sink.Pause != nil {
			if err := sink.Pause(); err != nil {
				return err
			}
		}
		if steps > 0 {
			pause = shortestPause
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Reached is the checkpoint after the last step that the sink took.
func (f *Feed) Reached() decoder.Checkpoint { return f.reached }

// PassingOn is for a following sink to call before it lets out any of a step. Until then, the step can be begun again.
func (f *Feed) PassingOn() { f.inStep = true }

// Warn passes on the warnings that have not been given yet.
func (f *Feed) Warn(messages []string) {
	for _, message := range messages {
		if f.options.Warn != nil && !f.warned[message] {
			f.warned[message] = true
			f.options.Warn(message)
		}
	}
}

// catchUp steps to the end of the logs as they are now.
func (f *Feed) catchUp(ctx context.Context, sink Sink) (steps int, _ error) {
	sequel, err := f.logs.Source.Resume(ctx, decoder.Resumption{
		Checkpoint: f.reached, Follows: f.options.Follow, Exact: f.options.Exact, Want: f.options.Want, Progress: f.logs.Progress,
	})
	wasDown := f.serverDown
	// An archiver may write the open log again faster than it can be read.
	_, isReplaced := errors.AsType[logfile.GoneError](err)
	f.serverDown = f.options.Follow && (remote.Unreachable(err) || isReplaced) && ctx.Err() == nil
	if f.serverDown {
		if !wasDown && f.options.Warn != nil {
			f.options.Warn(err.Error() + "; waiting for the server")
		}
		return 0, nil
	}
	if err != nil {
		return 0, fault.OfRead(err)
	}
	if sequel.Warning != "" {
		f.Warn([]string{sequel.Warning})
	}
	take := func(step decoder.Increment) error {
		if err := f.write(ctx, sequel.Listing, step, sink); err != nil {
			return err
		}
		if f.inStep = true; sink.Commit != nil {
			if err := sink.Commit(step.Checkpoint); err != nil {
				return err
			}
		}
		f.reached, f.inStep, f.options.FirstEnd = step.Checkpoint, false, decoder.Place{}
		steps++
		return nil
	}
	if size := cmp.Or(f.options.StepBytes, math.MaxInt64); f.options.Exact {
		err = sequel.Advance(size, f.options.FirstEnd, take)
	} else {
		err = sequel.Snapshot.After(sequel.Checkpoint, size, take)
	}
	return steps, err
}

func (f *Feed) write(ctx context.Context, whole *decoder.Listing, step decoder.Increment, sink Sink) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	changes := &Changes{Logs: f.logs, Snapshot: step.Snapshot, Until: step.Checkpoint, feed: f, whole: whole}
	if f.condition != "" {
		if changes.Selected, err = changes.SelectAmong(ctx, "changes"); err != nil {
			return err
		}
		defer changes.Selected.Close()
	}
	ctx, changes.Statement = f.logs.Catalog.BeginAt(ctx, step.Snapshot)
	err = sink.Write(ctx, changes)
	f.Warn(changes.Statement.Warnings())
	return err
}
