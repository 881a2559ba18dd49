// Package fault keeps two kinds of failure from passing unseen: a panic that is recovered, and a
// read that ends too soon.
package fault

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
)

// ErrInternal is in the error that Catch makes of a panic.
var ErrInternal = errors.New("internal error")

// Catch turns a panic into an error, and writes its stack to the default log. It must be deferred.
func Catch(err *error) {
	cause := recover()
	if caught, ok := cause.(error); ok && errors.Is(caught, ErrInternal) {
		*err = caught // It was caught on another goroutine, and raised again on this one.
	} else if cause != nil {
		*err = fmt.Errorf("%w: %v; please report it with the stack that is in the log", ErrInternal, cause)
		logStack(slog.LevelError, *err)
	}
}

// CatchBadInput is Catch around a library that panics on malformed input. Explain words the
// error. Since the cause is most likely the input, the stack is logged only for debugging.
func CatchBadInput(err *error, explain func(cause error) error) {
	if cause := recover(); cause != nil {
		*err = explain(fmt.Errorf("%v", cause))
		logStack(slog.LevelDebug, *err)
	}
}

func logStack(level slog.Level, err error) {
	slog.Log(context.Background(), level, "recovered from a panic", "error", err, "stack", string(debug.Stack()))
}

// Ended tells whether err is the normal end of an iterator's rows. A wrapped io.EOF is a failure: a file
// or a connection that ended too soon.
func Ended(err error) bool {
	return err == io.EOF //nolint:errorlint // See above.
}

// OfRead returns the error of a failed read in a form that no iterator can take for the end of its rows.
func OfRead(err error) error {
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s (%w)", err.Error(), io.ErrUnexpectedEOF)
	}
	return err
}
