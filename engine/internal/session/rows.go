package session

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Rows is the result of a statement, read as it is produced. It is for one
// goroutine; to stop it from another, cancel the query's context.
//
//	defer rows.Close()
//	for rows.Next() {
//		err := rows.Scan(&name, &count)
//	}
//	err := rows.Err()
type Rows struct {
	Row      // the current one
	affected int64
	done     <-chan struct{}

	// mu is held while the iterator works, so that a cancelled context can close it.
	mu       sync.Mutex
	st       *statement // nil once it has ended
	iter     sql.RowIter
	count    int64
	detach   func() bool
	warnings []string
	err      error
}

// layout is what the rows of one result have in common.
type layout struct {
	columns []Column
	zone    *time.Location
}

// newRows takes over a statement. It ends at once one that failed or has no columns.
func newRows(st *statement, outcome result, err error) (*Rows, error) {
	r := &Rows{st: st, iter: outcome.iter, affected: outcome.affected, done: st.ctx.Done()}
	r.layout = new(layout)
	if err == nil {
		err = r.layout.fill(st.ctx, outcome.schema)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil || r.iter == nil:
		r.finish(err)
	case outcome.schema == nil:
		for r.advance() {
		}
	default:
		r.detach = context.AfterFunc(st.ctx, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.finish(st.ctx.Err())
		})
	}
	if r.err != nil {
		return nil, r.err
	}
	return r, nil
}

func (l *layout) fill(ctx *sql.Context, schema sql.Schema) (err error) {
	defer fault.Catch(&err)
	l.columns = columnsOf(schema)
	l.zone, err = sqltype.Zone(ctx)
	return err
}

// Columns describes the result. It is empty for a statement that has none, such as SET.
func (r *Rows) Columns() []Column { return r.layout.columns }

// Affected is the number of rows that CREATE TEMPORARY TABLE stored.
func (r *Rows) Affected() int64 { return r.affected }

// Done is closed when the statement is stopped or has ended.
func (r *Rows) Done() <-chan struct{} { return r.done }

// Next moves to the next row. After the last, or on an error, it closes the rows
// and returns false.
func (r *Rows) Next() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.advance()
}

func (r *Rows) advance() bool {
	r.values = nil
	if r.st == nil {
		return false
	}
	row, err := r.fetch()
	if err != nil {
		if fault.Ended(err) {
			// An operator that was cancelled may end as if its input had.
			err = r.st.ctx.Err()
		}
		r.finish(err)
		return false
	}
	r.values = row
	r.count++
	return true
}

func (r *Rows) fetch() (row sql.Row, err error) {
	defer fault.Catch(&err)
	if err := r.st.ctx.Err(); err != nil {
		return nil, err
	}
	if row, err = r.iter.Next(r.st.ctx); err != nil {
		return nil, err
	}
	return row, r.st.makeRoom(row)
}

// finish ends the statement, once.
func (r *Rows) finish(err error) {
	st := r.st
	if st == nil {
		return
	}
	r.st = nil
	if r.detach != nil {
		r.detach()
	}
	if closeErr := closeIterator(st.ctx, r.iter); err == nil {
		err = closeErr
	}
	r.iter = nil
	if st.countsRows && len(r.layout.columns) > 0 {
		st.cleanups = slices.Insert(st.cleanups, 0, func() { st.ctx.GetLastQueryInfo().FoundRows.Store(r.count) })
	}
	rowCount := r.affected
	if err != nil || len(r.layout.columns) > 0 {
		rowCount = -1
	}
	st.cleanups = slices.Insert(st.cleanups, 0, func() { st.ctx.GetLastQueryInfo().RowCount.Store(rowCount) })
	r.warnings, r.err = st.end(err)
}

func closeIterator(ctx *sql.Context, iter sql.RowIter) (err error) {
	defer fault.Catch(&err)
	if iter == nil {
		return nil
	}
	return iter.Close(ctx)
}

// Err is why the rows ended early, or nil. Until it has been checked, a result
// is not known to be whole.
func (r *Rows) Err() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

// Warnings lists, each once, what may make the answer incomplete or inexact.
// It is filled when the rows end.
func (r *Rows) Warnings() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.warnings
}

// Close stops the query and returns Err. It may be called more than once.
func (r *Rows) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.finish(nil)
	return r.err
}
