package engine

import (
	"errors"

	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// Error is a failed statement. errors.Is and errors.As reach its cause, such as context.Canceled.
type Error struct {
	// Code is MySQL's number for this kind of failure, such as 1146 for an unknown table.
	Code uint16
	// Err is the cause.
	Err error
}

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// publicError makes an Error of one that a statement caused, and leaves any other as it is.
func publicError(err error) error {
	if _, public := errors.AsType[*Error](err); public {
		return err
	}
	if failure, ok := errors.AsType[*session.Error](err); ok {
		return &Error{Code: failure.Code, Err: err}
	}
	return err
}
