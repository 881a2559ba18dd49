package engine

import (
	"context"

	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// Session keeps variables, views, temporary tables and prepared statements from one statement to the
// next. It runs one statement at a time.
type Session struct{ session *session.Session }

// Session starts a session, which the caller must close.
func (e *Engine) Session() *Session { return &Session{e.host.Session(session.Client{})} }

// Query runs one statement, with args in place of its ? marks. An argument is nil, a bool, a number, a
// json.Number (a DECIMAL), a string, a []byte, a time.Time or a driver.Valuer.
//
// The rows must be read to the end, or closed, before the next statement. Cancelling ctx stops the work
// and closes them.
func (s *Session) Query(ctx context.Context, sql string, args ...any) (*Rows, error) {
	return started(s.session.Query(ctx, sql, args...))
}

// Exec runs one statement and discards its rows.
func (s *Session) Exec(ctx context.Context, sql string, args ...any) error {
	return publicError(s.session.Exec(ctx, sql, args...))
}

// Database is the session's current database.
func (s *Session) Database() string { return s.session.Database() }

// Close stops the running statement, if any, and drops all that the session kept.
func (s *Session) Close() { s.session.Close() }

func started(rows *session.Rows, err error) (*Rows, error) {
	if err != nil {
		return nil, publicError(err)
	}
	return newRows(rows), nil
}
