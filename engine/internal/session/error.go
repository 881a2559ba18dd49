package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	vitess "github.com/dolthub/vitess/go/mysql"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/advice"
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
	// advice is what the statement most likely meant.
	advice string
}

func newError(code uint16, format string, args ...any) *Error {
	return &Error{Code: code, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	// The text of an SQLError repeats its number and state.
	if coded, ok := errors.AsType[*vitess.SQLError](e.Err); ok {
		return coded.Message
	}
	if e.advice != "" {
		// go-mysql-server's own guess would only compete.
		message, _, _ := strings.Cut(e.Err.Error(), ", maybe you mean")
		return message + "; " + e.advice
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
	if sql.ErrSyntaxError.Is(err) {
		return &Error{Code: mysql.ER_PARSE_ERROR, Err: err, advice: st.advise(err)}
	}
	return &Error{Code: codeOfKind(err), Err: err, advice: st.advise(err)}
}

// codeOfKind gives MySQL's number for one of go-mysql-server's errors.
func codeOfKind(err error) uint16 {
	switch {
	case sql.ErrColumnNotFound.Is(err), sql.ErrTableColumnNotFound.Is(err):
		return mysql.ER_BAD_FIELD_ERROR
	case sql.ErrFunctionNotFound.Is(err):
		return mysql.ER_SP_DOES_NOT_EXIST
	}
	return uint16(sql.CastSQLError(err).Num)
}

func (st *statement) advise(err error) string {
	defer fault.Catch(new(error)) // The error stands without advice.
	return advice.For(st.ctx, st.session.host.config.Analyzer.Catalog, st.text, err)
}
