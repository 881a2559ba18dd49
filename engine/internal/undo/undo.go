// Package undo writes a script that reverts logged changes.
//
// It works in passes, and writes nothing until the last:
//
//  1. The condition runs as a query, and the places of its changes are listed (selection.go).
//  2. They are read, to see that each can be reverted and that no later DDL
//     stands in the way (survey.go, ddl.go).
//  3. They and all later changes are read backwards, to find overwritten cells (conflict.go).
//  4. They are read backwards again, and written (script.go, frame.go), between
//     the questions that the script asks the server (guards.go, foreign.go).
//
// What grows with the number of changes moves to temporary files (scratch.go).
package undo

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"sync/atomic"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

// Options say what to revert.
type Options struct {
	// Where is an SQL condition over the table changes.
	Where string
	// SkipConflicts leaves out, rather than fails on, the changes that later ones overwrote.
	SkipConflicts bool
	// FireTriggers lets the script's statements fire triggers. Without it, the script stops if one would.
	FireTriggers bool
	// ScriptZone is the offset, such as +09:00, in which the server computes generated columns. It is UTC by default.
	ScriptZone string
	// Warn, if set, is given the warnings, before any of the script is written.
	Warn func(warnings ...string)
}

// Result counts changes.
type Result struct {
	// Reverted are in the script. Skipped were left out as conflicts.
	Reverted, Skipped int64
}

// Logs is the engine's side of the work.
type Logs struct {
	Host    *session.Host
	Catalog *tables.Catalog
	Threads int
	// MaxMemory is the engine's, or 0.
	MaxMemory int64
	// Progress may be nil.
	Progress func(done, total int64)
}

// job is one script in the making. Only the goroutine that called Write changes it.
type job struct {
	Logs
	Options
	Result
	statement *tables.Statement
	// window is what the condition sees. onward runs from the first selected transaction to the end of the logs.
	window, onward *decoder.Snapshot
	// memory bounds each structure that could grow.
	memory int64
	seeds  [2]maphash.Seed
	zone   *time.Location

	// parts has the chunks with selected changes.
	parts map[*decoder.Chunk]*part
	// mixed are updates of rows that a later change, which stays, has updated too. The log does
	// not have the generated cells that they end with.
	selected, skipped, mixed runs
	// rows has the selected changes' rows. It is nil if nothing later can have overwritten them.
	rows filter
	// targets are in the order of their first changes.
	targets []*target
	byName  map[schema.Name]*target
	// flags has those of all selected changes.
	flags row.Flags
	// followed are the foreign keys through which the script cascades.
	followed []schema.ForeignKey
	// checks counts the script's checks so far, which any worker can add.
	checks atomic.Int64
}

// part is what is known of a chunk's selected changes.
type part struct {
	selected, skipped, mixed extent
	// statements is how many it gives, and before how many the script has before them.
	statements, before int64
}

// Write writes the script to out. After an error, whatever was written lacks
// the script's end, and so changes nothing.
func Write(ctx context.Context, logs Logs, out io.Writer, options Options) (Result, error) {
	j := &job{
		Logs: logs, Options: options, memory: 64 << 20, seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		parts: map[*decoder.Chunk]*part{}, byName: map[schema.Name]*target{},
	}
	if logs.MaxMemory > 0 {
		j.memory = max(min(j.memory, logs.MaxMemory/8), 1<<10)
	}
	for _, list := range []*runs{&j.selected, &j.skipped, &j.mixed} {
		list.store.limit = j.memory / 8
		defer list.store.clear()
	}

	ctx, j.statement = logs.Catalog.BeginToEnd(ctx)
	err := j.prepare(ctx)
	if options.Warn != nil {
		options.Warn(j.statement.Warnings()...)
	}
	if err == nil {
		err = j.writeScript(ctx, out)
	}
	if err != nil {
		return Result{}, err
	}
	return j.Result, nil
}

// readZone takes only an offset: in a named zone, one time of day can be two instants.
func (j *job) readZone(context.Context) (err error) {
	if j.ScriptZone == "" {
		return nil
	}
	if j.zone, err = sqltype.ParseZone(j.ScriptZone); err != nil || j.ScriptZone[0] != '+' && j.ScriptZone[0] != '-' {
		return fmt.Errorf("--script-zone %q is not an offset such as +09:00", j.ScriptZone)
	}
	return nil
}

func (j *job) prepare(ctx context.Context) error {
	for _, pass := range []func(context.Context) error{j.readZone, j.selectChanges, j.survey, j.findConflicts, j.findFollowers} {
		if err := pass(ctx); err != nil {
			return err
		}
	}
	if j.Reverted == 0 {
		return errors.New("nothing is left to undo: each change that matches was overwritten later, or altered nothing")
	}
	return j.warn()
}
