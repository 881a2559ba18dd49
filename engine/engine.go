// Package engine answers SQL over MySQL binary logs, for Go callers and for
// MySQL clients.
//
//	e, err := engine.Open(ctx, engine.Options{Sources: []string{"/var/lib/mysql"}})
//	defer e.Close()
//	rows, err := e.Query(ctx, "SELECT table_name, COUNT(*) FROM changes WHERE type = ? GROUP BY 1", "DELETE")
package engine

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/engine/internal/undo"
	"github.com/binlogsql/binlogsql/engine/internal/wire"
	"github.com/binlogsql/binlogsql/tables"
)

type (
	// Session runs statements one at a time and keeps what they set and create.
	Session = session.Session
	// Rows is the result of a statement.
	Rows = session.Rows
	// Row is one row of a result.
	Row = session.Row
	// Column describes a column of a result.
	Column = session.Column
	// Kind is the family of a column's type.
	Kind = session.Kind
	// Error is a failed statement, with MySQL's number for the failure.
	Error = session.Error
	// ServeOptions configure Serve.
	ServeOptions = wire.Options
)

// The kinds of column.
const (
	Text   = session.Text
	Number = session.Number
	Binary = session.Binary
	JSON   = session.JSON
	Time   = session.Time
)

// Engine is a set of open logs. It is safe for concurrent use. Each query sees
// the logs as they are when it starts.
type Engine struct {
	host    *session.Host
	undo    undo.Logs
	catalog *tables.Catalog
	// options are those of Open, with their defaults.
	options Options
	// closers release what Open acquired, last to first.
	closers []func() error
	close   sync.Once
}

// Query runs one statement, with args in place of its ? marks, in a session that
// ends with the rows. See Session.Query.
func (e *Engine) Query(ctx context.Context, sql string, args ...any) (*Rows, error) {
	return e.host.Query(ctx, sql, args...)
}

// Session starts a session, which the caller must close.
func (e *Engine) Session() *Session { return e.host.Session(session.Client{}) }

// Serve answers MySQL clients until ctx ends or the engine is closed. It then stops
// their queries, hangs up, and returns nil. It closes the listener.
func (e *Engine) Serve(ctx context.Context, listener net.Listener, options ServeOptions) error {
	return wire.Serve(ctx, e.host, listener, options)
}

// Close stops all queries and servers, waits for the queries, and closes the logs.
func (e *Engine) Close() (err error) {
	e.close.Do(func() {
		if e.host != nil {
			e.host.Close()
		}
		for _, closer := range slices.Backward(e.closers) {
			err = errors.Join(err, closer())
		}
	})
	return err
}
