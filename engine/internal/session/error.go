package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	vitess "github.com/dolthub/vitess/go/mysql"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
)

// codeTimeout is ER_QUERY_TIMEOUT.
const codeTimeout = 3024

// Error is how a statement fails.
type Error struct {
	// Code is MySQL's number for this kind of error, such as 1146 for an unknown table.
	Code uint16
	// Err is the cause.
	Err error
}

func newError(code uint16, format string, args ...any) *Error {
	return &Error{Code: code, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	// The text of an SQLError repeats its number and state. An Error around another has added to its message.
	if coded, ok := errors.AsType[*vitess.SQLError](e.Err); ok {
		if _, isRestated := errors.AsType[*Error](e.Err); !isRestated {
			return coded.Message
		}
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// failure is the one way out for a statement's error.
func (st *statement) failure(err error) *Error {
	if st.ctx.Err() != nil {
		// Whatever the work tripped over while stopping, the reason is why it was stopped.
		err = context.Cause(st.ctx)
	}
	if ours, ok := errors.AsType[*Error](err); ok {
		return ours
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return &Error{Code: mysql.ER_QUERY_INTERRUPTED, Err: err}
	}
	if errors.Is(err, fault.ErrInternal) {
		return &Error{Code: mysql.ER_INTERNAL_ERROR, Err: err}
	}
	if _, ok := errors.AsType[*budget.ExceededError](err); ok {
		return &Error{Code: mysql.ER_OUT_OF_RESOURCES, Err: err}
	}
	if coded, ok := errors.AsType[*vitess.SQLError](err); ok {
		return &Error{Code: uint16(coded.Num), Err: err}
	}
	return &Error{Code: uint16(sql.CastSQLError(err).Num), Err: err}
}

func notSupported(clause string) error {
	return newError(mysql.ER_NOT_SUPPORTED_YET, "%s is not supported", clause)
}
