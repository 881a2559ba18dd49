// Package undo reverts logged changes, by a script or on a server.
//
// It works in passes, and writes nothing until the last:
//
//  1. Package feed lists the changes that meet the condition (selection.go).
//  2. They are read, to see that each can be reverted and that no later DDL
//     stands in the way (survey.go, ddl.go).
//  3. For a script, they and all later changes are read backwards, to find overwritten cells (conflict.go).
//  4. With a base, the rows that their deletes changed through foreign keys are worked out (cascaded.go).
//  5. They are read backwards again, and written (script.go, frame.go), between
//     the questions that the script asks the server (guards.go, foreign.go). Or else
//     each is compared with its row on the server, and reverted there (live.go).
//
// Each reading is a feed.Walk (walk.go). What grows with the number of changes goes to temporary
// files when the budget is short.
package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"sync/atomic"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltext"
	"github.com/binlogsql/binlogsql/tables"
)

// mostWorkers is enough to keep one output busy.
const mostWorkers = 8

// Options are those of engine.UndoOptions.
type Options struct {
	Where          string
	Columns, Delta []string
	SkipConflicts  bool
	FireTriggers   bool
	ScriptZone     string
	Warn           func(warnings ...string)
	Left           func(row string)
}

// Result is engine.UndoResult.
type Result struct{ Reverted, Skipped, Unchanged int64 }

// job is one undo in the making. Only the goroutine that began it changes it.
type job struct {
	Options
	Result
	statement *tables.Statement
	// isLive tells that the changes are reverted on a server, where conflicts are judged by the rows that it has.
	isLive bool
	// window is what the condition sees. onward runs from the first selected transaction to the end of the logs.
	window, onward *feed.Changes
	// share is the part of the budget that sizes each structure which cannot spill by itself.
	share int64
	seeds [2]maphash.Seed
	zone  *time.Location

	// parts has the chunks with selected changes.
	parts map[*decoder.Chunk]*part
	// skipped are the selected changes that the script leaves out. mixed are updates of rows that a later
	// change, which stays, has updated too: the log does not have the generated cells that they end with.
	// Workers may read the two once decided is set.
	skipped, mixed *feed.List
	decided        bool
	// records holds what the workers' reversers cannot.
	records *spill.Store
	// rows has the selected changes' rows. It is nil if nothing later can have overwritten them.
	rows       filter
	rowsMemory budget.Reservation
	// targets are in the order of their first changes.
	targets []*target
	byName  map[schema.Name]*target
	// flags has those of all selected changes.
	flags row.Flags
	// followed are the foreign keys through which the script cascades.
	followed []schema.ForeignKey
	cascaded cascaded
	// checks counts the script's checks so far, which any worker can add.
	checks atomic.Int64
}

// part is what is known of a chunk's selected changes.
type part struct {
	// statements is how many it gives, and before how many the script has before them.
	statements, before int64
}

// Write writes the script to out. After an error, whatever was written lacks
// the script's end, and so changes nothing.
func Write(ctx context.Context, logs feed.Logs, out io.Writer, options Options) (Result, error) {
	j := newJob(ctx, options)
	defer j.close()
	if err := j.run(ctx, logs, func(ctx context.Context) error { return j.writeScript(ctx, out) }); err != nil {
		return Result{}, err
	}
	return j.Result, nil
}

func newJob(ctx context.Context, options Options) *job {
	return &job{
		Options: options, share: budget.Limit(ctx) / 8, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		parts: map[*decoder.Chunk]*part{}, byName: map[schema.Name]*target{},
		skipped: feed.NewBackwardList(ctx), mixed: feed.NewBackwardList(ctx), records: spill.NewStore(ctx),
	}
}

// run gives the warnings before the last pass.
func (j *job) run(ctx context.Context, logs feed.Logs, lastPass func(context.Context) error) error {
	logs.Threads = min(logs.Threads, mostWorkers)
	ctx, j.statement = logs.Catalog.Begin(ctx)
	err := j.prepare(ctx, logs)
	if j.Warn != nil {
		j.Warn(j.statement.Warnings()...)
	}
	if err == nil {
		err = lastPass(ctx)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

func (j *job) close() {
	if j.window != nil {
		j.window.Selected.Close()
	}
	j.skipped.Close()
	j.mixed.Close()
	j.records.Close()
	j.rowsMemory.Release()
	j.cascaded.memory.Release()
}

func (j *job) prepare(ctx context.Context, logs feed.Logs) (err error) {
	if j.zone, err = sqltext.ParseOffset(j.ScriptZone); err != nil {
		return fmt.Errorf("--script-zone %w", err)
	}
	if j.window, err = logs.Select(ctx, j.statement, j.Where); err != nil {
		return err
	}
	for _, pass := range []func(context.Context) error{j.noteSelection, j.survey, j.checkColumns, j.findConflicts, j.findFollowers, j.findCascaded} {
		if err := pass(ctx); err != nil {
			return err
		}
	}
	if j.Reverted == 0 {
		return errors.New("nothing is left to undo: each change that matches was overwritten later, or altered nothing")
	}
	return j.warn(ctx)
}
