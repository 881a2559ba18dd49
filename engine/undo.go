package engine

import (
	"context"
	"errors"
	"io"

	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/engine/internal/undo"
)

// UndoOptions say which changes Undo reverts.
type UndoOptions struct {
	// Where is an SQL condition over the table changes.
	Where string
	// Columns, if there are any, are the only ones that are reverted, and then only in updates.
	Columns []string
	// Delta names counters, from which an update's difference is taken back, whatever has been added since.
	Delta []string
	// SkipConflicts leaves out, rather than fails on, the changes that later ones overwrote.
	SkipConflicts bool
	// FireTriggers lets the statements fire triggers. Without it, a script stops if one would.
	FireTriggers bool
	// ScriptZone is the offset, such as +09:00, in which the server computes generated columns. It is UTC by default.
	ScriptZone string
	// Warn, if set, is given the warnings, before anything is written.
	Warn func(warnings ...string)
	// Left, if set, is told by UndoOn of each row that SkipConflicts leaves, and why.
	Left func(row string)
}

// UndoResult counts changes.
type UndoResult struct {
	// Reverted are in the script, or have been committed. Skipped were left out as conflicts.
	// Unchanged, for UndoOn, had been reverted before.
	Reverted, Skipped, Unchanged int64
}

// ConflictError is Undo's refusal to revert changes that later ones overwrote.
type ConflictError struct {
	// Count is the number of such changes. UndoOn stops at 50.
	Count int64
	// Conflicts describes up to 50 of them, the latest ones.
	Conflicts []string
}

// Error lists the conflicts, and says what to do about them.
func (e *ConflictError) Error() string { return (*undo.ConflictError)(e).Error() }

// Undo writes a script that reverts the changes that match a condition, all of them
// or none. It runs nothing. After an error, whatever was written changes nothing.
func (e *Engine) Undo(ctx context.Context, out io.Writer, options UndoOptions) (UndoResult, error) {
	return e.undo(ctx, func(ctx context.Context, logs feed.Logs) (undo.Result, error) {
		return undo.Write(ctx, logs, out, undo.Options(options))
	})
}

// UndoOn reverts the changes that match a condition on a server, where it compares each row with the log. Without
// SkipConflicts it reverts all of them or none. With it, it commits in short batches, which the result counts
// even after an error. To call it again does no harm.
func (e *Engine) UndoOn(ctx context.Context, target Target, options UndoOptions) (UndoResult, error) {
	server, err := e.resolve(target, options.ScriptZone, "--script-zone")
	if err != nil {
		return UndoResult{}, err
	}
	return e.undo(ctx, func(ctx context.Context, logs feed.Logs) (undo.Result, error) {
		return undo.Apply(ctx, logs, server, undo.Options(options))
	})
}

func (e *Engine) undo(ctx context.Context, run func(context.Context, feed.Logs) (undo.Result, error)) (UndoResult, error) {
	var result undo.Result
	err := e.withFeed(ctx, func(ctx context.Context, logs feed.Logs) (err error) {
		result, err = run(ctx, logs)
		return err
	})
	if conflicts, ok := errors.AsType[*undo.ConflictError](err); ok {
		err = (*ConflictError)(conflicts)
	}
	return UndoResult(result), err
}
