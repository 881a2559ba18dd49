package session

import (
	"context"
	"sync"
	"time"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Rows is the result of a statement, read as it is produced. It is for one
// goroutine; to stop it from another, cancel the query's context.
//
// The query starts when its rows are first asked for, since that settles the form in which its
// workers deliver them.
type Rows struct {
	columns  []*expr.Column
	zone     *time.Location
	affected int64
	warn     func(code int, message string)
	// running ends when the statement does.
	running context.Context

	// batch is the current batch, row the current row's place in it, and pending the places that Next has yet to reach.
	batch   []*vector.Vector
	row     int32
	pending []int32
	// startsBatch tells that the current row is the first that Next took from its batch.
	startsBatch bool

	// mu is held while the query is waited for, so that a cancelled context can close it.
	mu       sync.Mutex
	st       *statement // nil once it has ended
	query    *query
	count    int64
	detach   func() bool
	warnings []string
	err      error
}

// newRows takes over a statement. It ends at once one that failed or has no result.
func newRows(st *statement, outcome result, err error) (*Rows, error) {
	r := &Rows{st: st, zone: st.env.Zone, warn: st.env.Warn, affected: outcome.affected, running: st.running}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err != nil || outcome.query == nil {
		if r.finish(err); r.err != nil {
			return nil, r.err
		}
		return r, nil
	}
	r.query, r.columns = outcome.query, outcome.query.columns
	r.detach = context.AfterFunc(st.running, func() { _ = r.closeWith(st.running.Err()) })
	return r, nil
}

// Columns describes the result. It is empty for a statement that has none, such as SET.
func (r *Rows) Columns() []*expr.Column { return r.columns }

// Zone is the one in which the result's TIMESTAMPs are shown.
func (r *Rows) Zone() *time.Location { return r.zone }

// Affected is the number of rows that CREATE TEMPORARY TABLE stored.
func (r *Rows) Affected() int64 { return r.affected }

// Warn adds a warning to the statement. A format may call it, on any goroutine.
func (r *Rows) Warn(code int, message string) { r.warn(code, message) }

// Done is closed when the statement is stopped or has ended.
func (r *Rows) Done() <-chan struct{} { return r.running.Done() }

// Next moves to the next row. After the last, or on an error, it closes the rows
// and returns false.
func (r *Rows) Next() bool {
	r.startsBatch = len(r.pending) == 0 || r.running.Err() != nil
	if r.startsBatch {
		if r.batch, r.pending = r.NextBatch(); len(r.pending) == 0 {
			return false
		}
	}
	r.row, r.pending = r.pending[0], r.pending[1:]
	return true
}

// Current is the row that Next has moved to. The vectors change only where a row starts a batch.
func (r *Rows) Current() (columns []*vector.Vector, row int32, startsBatch bool) {
	return r.batch, r.row, r.startsBatch
}

// Value is a column of the current row. It lasts until Next is called again.
func (r *Rows) Value(column int) sqltype.Value { return r.batch[column].Value(r.row) }

// NextBatch is Next for many rows at once. They last until the next call. After the last there are none.
func (r *Rows) NextBatch() (columns []*vector.Vector, rows []int32) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.st == nil {
		r.pending = nil
		return nil, nil
	}
	columns, rows, err := r.fetch()
	if err != nil {
		r.finish(err)
	}
	return columns, rows
}

// fetch takes the pending rows, or else the query's next. It returns io.EOF at the end.
func (r *Rows) fetch() (columns []*vector.Vector, rows []int32, err error) {
	columns, rows, r.pending = r.batch, r.pending, nil
	if len(rows) > 0 && r.running.Err() == nil {
		return columns, rows, nil
	}
	columns, rows, err = r.query.nextBatch()
	r.count += int64(len(rows))
	return columns, rows, err
}

// finish ends the statement, once. Err is nil if the rows are closed early, and io.EOF if all were read.
func (r *Rows) finish(err error) {
	st, state := r.st, r.st.session.state
	if fault.Ended(err) {
		// Work that was cancelled may end as if its input had.
		if err = st.running.Err(); err == nil && r.count == 0 && r.query.ifEmpty != nil {
			_, err = await(st, func() (struct{}, error) { r.query.ifEmpty(); return struct{}{}, nil })
		}
	}
	state.rowCount = r.affected
	if r.query != nil {
		r.detach()
		// Workers may be in the middle of rows that nobody will read. Only := still needs their context.
		if err != nil || r.query.assigned == nil {
			st.stopWorkers()
		}
		if err = r.query.close(err); !st.countsAll {
			state.foundRows.Store(r.count)
		}
	}
	if err != nil || r.query != nil {
		state.rowCount = -1
	}
	r.st, r.query = nil, nil
	r.warnings, r.err = st.end(err)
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
func (r *Rows) Close() error { return r.closeWith(nil) }

func (r *Rows) closeWith(err error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.st != nil {
		r.finish(err)
	}
	return r.err
}
