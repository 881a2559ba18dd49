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
	// SkipConflicts leaves out, rather than fails on, the changes that later ones overwrote.
	SkipConflicts bool
	// FireTriggers lets the script's statements fire triggers. Without it, the script stops if one would.
	FireTriggers bool
	// ScriptZone is the offset, such as +09:00, in which the server computes generated columns. It is UTC by default.
	ScriptZone string
	// Warn, if set, is given the warnings, before any of the script is written.
	Warn func(warnings ...string)
}

// UndoResult counts changes.
type UndoResult struct {
	// Reverted are in the script. Skipped were left out as conflicts.
	Reverted, Skipped int64
}

// ConflictError is Undo's refusal to revert changes that later ones overwrote.
type ConflictError struct {
	// Count is the number of such changes.
	Count int64
	// Conflicts describes up to 50 of them, the latest ones.
	Conflicts []string
}

// Error lists the conflicts, and says what to do about them.
func (e *ConflictError) Error() string { return (*undo.ConflictError)(e).Error() }

// Undo writes a script that reverts the changes that match a condition, all of them
// or none. It runs nothing. After an error, whatever was written changes nothing.
func (e *Engine) Undo(ctx context.Context, out io.Writer, options UndoOptions) (UndoResult, error) {
	var result undo.Result
	err := e.withFeed(ctx, func(ctx context.Context, logs feed.Logs) (err error) {
		result, err = undo.Write(ctx, logs, out, undo.Options(options))
		return err
	})
	if conflicts, ok := errors.AsType[*undo.ConflictError](err); ok {
		err = (*ConflictError)(conflicts)
	}
	return UndoResult(result), err
}
