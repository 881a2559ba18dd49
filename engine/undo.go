package engine

import (
	"context"
	"io"

	"github.com/binlogsql/binlogsql/engine/internal/undo"
)

type (
	// UndoOptions say which changes Undo reverts.
	UndoOptions = undo.Options
	// UndoResult counts the changes in a script, and those left out.
	UndoResult = undo.Result
	// ConflictError is Undo's refusal to revert changes that later ones overwrote.
	ConflictError = undo.ConflictError
)

// Undo writes a script that reverts the changes that match a condition, all of them
// or none. It runs nothing. After an error, whatever was written changes nothing.
func (e *Engine) Undo(ctx context.Context, out io.Writer, options UndoOptions) (UndoResult, error) {
	return undo.Write(ctx, e.undo, out, options)
}
