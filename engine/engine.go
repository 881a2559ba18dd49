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
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/tables"
)

// Engine is a set of open logs. It is safe for concurrent use. Each query sees
// the logs as they are when it starts.
type Engine struct {
	host    *session.Host
	logs    *decoder.Logs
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
	return started(e.host.Session(session.Client{}).LastQuery(ctx, sql, args...))
}

// Close stops all queries, servers and other work, waits for the work to end, and closes the logs.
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
