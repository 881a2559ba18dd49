// Package undo writes a script that reverts logged changes.
//
// It works in passes, and writes nothing until the last:
//
//  1. The condition runs as a query, and the places of its changes are listed (selection.go).
//  2. They are read, to see that each can be reverted and that no later DDL
//     stands in the way (survey.go, ddl.go).
//  3. They and all later changes are read backwards, to find overwritten cells (conflict.go).
//  4. They are read backwards again, and written (script.go, frame.go).
//
// What grows with the number of changes moves to temporary files (scratch.go).
package undo

import (
	"context"
	"errors"
	"hash/maphash"
	"io"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/schema"
	"github.com/binlogsql/binlogsql/engine/session"
	"github.com/binlogsql/binlogsql/tables"
)

// Options say what to revert.
type Options struct {
	// Where is an SQL condition over the table changes.
	Where string
	// SkipConflicts leaves out, rather than fails on, the changes that later ones overwrote.
	SkipConflicts bool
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

	// parts has the chunks with selected changes.
	parts             map[*decoder.Chunk]*part
	selected, skipped runs
	// rows has the selected changes' rows. It is nil if nothing later can have overwritten them.
	rows filter
	// targets are in the order of their first changes.
	targets []*target
	byName  map[schema.Name]*target
}

// part is what is known of a chunk's selected changes.
type part struct {
	selected, skipped extent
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
	j.selected.store.limit, j.skipped.store.limit = j.memory/8, j.memory/8
	defer j.selected.store.clear()
	defer j.skipped.store.clear()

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

func (j *job) prepare(ctx context.Context) error {
	for _, pass := range []func(context.Context) error{j.selectChanges, j.survey, j.findConflicts} {
		if err := pass(ctx); err != nil {
			return err
		}
	}
	if j.Reverted == 0 {
		return errors.New("nothing is left to undo: each change that matches was overwritten later, or altered nothing")
	}
	return j.warn()
}
