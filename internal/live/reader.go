package live

import (
	"context"
	dbsql "database/sql"
	"fmt"
	"math"
	"time"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// reader streams a scan's statements, on a connection of its own.
type reader struct {
	scan       *tableScan
	connection *dbsql.Conn
	thread     thread
	rows       *dbsql.Rows
	// failed is set once the server has ended the query with an error.
	failed bool

	row    []sqltype.Value
	cells  []any
	buffer *vector.Buffer
	memory budget.Reservation
}

// thread names a connection on the server. Behind a load balancer its id alone would not.
type thread struct {
	id     uint64
	server string
}

const identify = "SELECT CONNECTION_ID(), CONCAT(@@hostname, ':', @@port)"

func (r *reader) Read(ctx context.Context, _ int, yield func(*vector.Batch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	whole := false
	defer func() {
		// Cancelling drops the connection of an unfinished query: the driver would otherwise read all the rest.
		cancel()
		r.hangUp(whole)
	}()
	if err := r.begin(ctx); err != nil {
		return r.failure(ctx, err)
	}
	for _, where := range r.scan.where {
		if err := r.query(ctx, where, yield); err != nil {
			return err
		}
	}
	if len(r.scan.where) > 1 {
		if _, err := r.connection.ExecContext(ctx, "COMMIT"); err != nil {
			return r.failure(ctx, err)
		}
	}
	whole = true
	return r.flush(ctx, yield)
}

func (r *reader) begin(ctx context.Context) (err error) {
	types := make([]sqltype.Type, len(r.scan.columns))
	r.row = make([]sqltype.Value, len(types))
	for i, c := range r.scan.columns {
		types[i], r.cells = c.typ, append(r.cells, &cell{column: c, value: &r.row[i]})
	}
	if r.buffer = vector.NewBuffer(types); r.cells == nil {
		r.cells = []any{new(int64)}
	}
	held := r.scan.table.held
	if r.connection = held; held == nil {
		if r.connection, err = r.scan.table.database.pool.Conn(ctx); err != nil {
			return err
		}
	}
	err = r.connection.QueryRowContext(ctx, identify).Scan(&r.thread.id, &r.thread.server)
	if err != nil || len(r.scan.where) == 1 || held != nil {
		return err
	}
	if _, err := r.connection.ExecContext(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"); err != nil {
		return err
	}
	_, err = r.connection.ExecContext(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
	return err
}

func (r *reader) query(ctx context.Context, where clause, yield func(*vector.Batch) error) (err error) {
	args := make([]any, 0, len(where.parameters)+1)
	for _, p := range where.parameters {
		args = append(args, p.value)
	}
	// Only a prepared statement's results hold every bit of a FLOAT, and the driver
	// prepares only what has parameters. So there always is one.
	if r.rows, err = r.connection.QueryContext(ctx, r.scan.statement(where)+" LIMIT ?", append(args, int64(math.MaxInt64))...); err != nil {
		return r.failure(ctx, err)
	}
	for r.rows.Next() {
		if err := r.rows.Scan(r.cells...); err != nil {
			return fault.OfRead(r.scan.table.database.explain(ctx, err))
		}
		if r.buffer.AppendRow(r.row); r.buffer.Full() {
			if err := r.flush(ctx, yield); err != nil {
				return err
			}
		}
	}
	return r.failure(ctx, r.rows.Err())
}

func (r *reader) flush(ctx context.Context, yield func(*vector.Batch) error) error {
	if r.buffer.Len() == 0 {
		return nil
	}
	// The driver holds the longest row once more.
	if err := r.memory.Resize(ctx, 2*r.buffer.Capacity()); err != nil {
		return err
	}
	defer r.buffer.Reset()
	return yield(r.buffer.Batch())
}

func (r *reader) failure(ctx context.Context, err error) error {
	r.failed = err != nil && ctx.Err() == nil
	return fault.OfRead(r.scan.table.database.explain(ctx, err))
}

// hangUp lets the connection serve another query only if the scan is whole. Otherwise a KILL may be
// on its way, or a transaction open.
func (r *reader) hangUp(whole bool) {
	if r.rows != nil {
		_ = r.rows.Close() // Its error has been reported, or is the cancellation.
	}
	if r.connection == nil {
		return
	}
	if !whole || r.scan.table.held != nil {
		drop(r.connection)
	}
	if d, abandoned := r.scan.table.database, r.thread; !whole && !r.failed && abandoned.id != 0 {
		d.stopping.Go(func() { d.stop(abandoned) })
	}
	_ = r.connection.Close() // It fails only for a connection that is already dropped.
}

func (r *reader) Close() { r.memory.Release() }

// stop ends an abandoned query, since a server notices a dropped connection only
// when it has a row to send. If that fails, the query just runs its course.
func (d *Database) stop(abandoned thread) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	connection, err := d.pool.Conn(ctx)
	if err != nil {
		return
	}
	defer connection.Close()
	var own thread
	if err := connection.QueryRowContext(ctx, identify).Scan(&own.id, &own.server); err == nil && own.server == abandoned.server {
		_, _ = connection.ExecContext(ctx, fmt.Sprintf("KILL QUERY %d", abandoned.id))
	}
}
