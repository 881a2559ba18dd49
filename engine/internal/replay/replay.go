// Package replay applies logged changes and their DDL to a server. It is a sink of package feed.
//
// DDL cuts each of the feed's steps into segments (step.go). A segment's changes fall into units, one for each table
// and partition, and the units are shared out among lanes (plan.go). Each lane walks the segment at its own pace, picks
// out its units' rows (reader.go), and writes them in a session of its own (lane.go). When all have finished, the DDL
// runs (statement.go).
//
// A lane's transaction also records how far each of its units has come. So a run that takes up a step again knows
// of every change whether it is there, whatever its own lanes are (checkpoint.go).
package replay

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/remote"
)

const (
	// DefaultLanes is the default for Options.Lanes, and MostLanes its maximum.
	DefaultLanes, MostLanes = 4, 64
	// stepBytes bounds how far one lane gets ahead of another. A range partition is often written at one time only,
	// so a lane must get far ahead to have any work.
	stepBytes = 1 << 30
	// lockRetries is how often a run starts again after a deadlock, unless it has applied something since.
	lockRetries = 5
)

// Options are those of engine.ReplayOptions.
type Options struct {
	Target apply.Options
	Choice
	// LeavesOut tells that GTIDs narrow the window.
	LeavesOut  bool
	Lanes      int
	Follow     bool
	Checkpoint string
	Warn       func(message string)
}

// Choice is what tells one replay from another onto the same target.
type Choice struct {
	Where     string            `json:"where,omitempty"`
	From      string            `json:"from,omitempty"`
	RewriteDB map[string]string `json:"rewrite_db,omitempty"`
}

// Result is engine.ReplayResult.
type Result struct {
	Changes, Statements int64
	Reached             string
}

// job is a call of Run. It outlasts its runs.
type job struct {
	Options
	Result
	logs feed.Logs
	// movesStayWhole keeps a table in one lane while its rows move between partitions.
	movesStayWhole bool
	warned         map[string]bool
}

// Run replays to the end of the window or, with Options.Follow, until ctx ends.
func Run(ctx context.Context, logs feed.Logs, options Options) (Result, error) {
	j := &job{Options: options, logs: logs, warned: map[string]bool{}}
	j.movesStayWhole = j.isPartial()
	for failures, wasDown := 0, false; ; {
		before := j.Result
		err := j.runOnce(ctx)
		if j.Result != before {
			failures, wasDown = 0, false
		}
		switch {
		case err != nil && ctx.Err() != nil:
			return j.Result, context.Cause(ctx)
		case errors.Is(err, errPartialMove) && !j.movesStayWhole:
			j.movesStayWhole = true
		case apply.IsLockFailure(err) && failures < lockRetries:
			failures++
		// The target may not have noticed yet that a follower's last session is gone.
		case (remote.Unreachable(err) || errors.Is(err, errInUse)) && j.Follow && j.Reached != "":
			if !wasDown && j.Warn != nil {
				j.Warn(err.Error() + "; waiting for the server")
			}
			wasDown = true
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
			}
		case remote.Unreachable(err) && j.Reached != "":
			return j.Result, fmt.Errorf("%w\nthe same command goes on from there", err)
		default:
			return j.Result, err
		}
	}
}

// isPartial tells that some changes to a row may be left out, and later ones applied.
func (j *job) isPartial() bool { return j.Where != "" || j.LeavesOut }

// warnOnce passes on the first message on a topic.
func (j *job) warnOnce(changes *feed.Changes, topic, message string) error {
	if j.warned[topic] {
		return nil
	}
	j.warned[topic] = true
	return changes.Statement.Warn(message)
}

// run is one attempt at the job: it connects to the target and goes on from the checkpoint stored there.
type run struct {
	*job
	target     *apply.Target
	checkpoint *checkpoint
	guard      guard
	feed       *feed.Feed
	// writers are the lanes' sessions, each opened when it is first needed.
	writers []*apply.Writer
	// sessions is their context, which outlasts a step's.
	sessions context.Context
	// variables are those of the target's own session, and changeColumns the names of those of changes. Each is read when it is first needed.
	variables     map[string]string
	changeColumns []string
}

func (j *job) runOnce(ctx context.Context) (err error) {
	options := feed.Options{Where: j.Where, StepBytes: stepBytes, Follow: j.Follow, Exact: true, Warn: j.Warn}
	// These are of statements, each of which is replayed, refused or warned of in its turn.
	options.Overlooked = []decoder.NoticeKind{decoder.StatementWrites, decoder.RowsRemoved, decoder.RowsAtRisk, decoder.RowsReplaced}
	// A condition that cannot run should leave nothing on the target.
	if _, err := feed.New(ctx, j.logs, options); err != nil {
		return err
	}
	r := &run{job: j, writers: make([]*apply.Writer, j.Lanes), sessions: ctx}
	if r.target, err = apply.Open(ctx, j.Target); err != nil {
		return j.Target.Explain(err)
	}
	defer r.close()
	if r.guard, err = readGuard(r.target); err == nil {
		r.checkpoint, err = claimCheckpoint(r.target, j.Checkpoint, j.Choice)
	}
	if err != nil {
		return j.Target.Explain(err)
	}
	r.guard.keepOwn(r.checkpoint)
	if err := r.findOwnLogs(ctx); err != nil {
		return err
	}
	if r.checkpoint.reached == nil {
		if err := r.findStart(ctx); err != nil {
			return err
		}
	}
	j.Reached, options.FirstEnd = placeOf(r.checkpoint.reached).String(), r.checkpoint.begunUntil()
	if r.feed, err = feed.New(ctx, j.logs, options); err != nil {
		return err
	}
	return r.feed.Run(ctx, r.checkpoint.reached, feed.Sink{Write: r.applyStep})
}

// findStart stores the start only if a later run could not find it again. So a run that has applied nothing leaves no choice behind.
func (r *run) findStart(ctx context.Context) (err error) {
	if r.checkpoint.reached, err = r.logs.Source.Start(ctx, r.logs.Progress); err != nil || !r.logs.Source.StartsByClock() {
		return err
	}
	return r.checkpoint.storeStart()
}

func placeOf(c decoder.Checkpoint) decoder.Place { return c[0].Place() }

func (r *run) close() {
	for _, w := range r.writers {
		if w != nil {
			w.Close()
		}
	}
	r.target.Close()
}
