package live

import (
	"context"
	dbsql "database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// scan streams one SELECT, on a connection of its own.
type scan struct {
	table *Table
	zone  *time.Location

	cancel     context.CancelFunc
	connection *dbsql.Conn
	thread     thread
	rows       *dbsql.Rows
	// over is set once the server has ended the query, with an error or without.
	over bool

	row   sql.Row
	cells []any
}

// thread names a connection on the server. Behind a load balancer its id alone would not.
type thread struct {
	id     uint64
	server string
}

const identify = "SELECT CONNECTION_ID(), CONCAT(@@hostname, ':', @@port)"

// cell is the dbsql.Scanner that puts one column into the row being read.
type cell struct {
	scan  *scan
	place int
	read  reader
}

func (c *cell) Scan(received any) (err error) {
	if received != nil && c.read != nil {
		c.scan.row[c.place], err = c.read(received, c.scan.zone)
	}
	return err
}

func (s *scan) start(ctx context.Context) (err error) {
	ctx, s.cancel = context.WithCancel(ctx)
	for place, i := range s.table.Selected() {
		s.cells = append(s.cells, &cell{s, place, s.table.columns[i].reader()})
	}
	if s.cells == nil {
		s.cells = []any{&cell{}}
	}
	if s.connection, err = s.table.database.pool.Conn(ctx); err != nil {
		return err
	}
	if err := s.connection.QueryRowContext(ctx, identify).Scan(&s.thread.id, &s.thread.server); err != nil {
		return err
	}
	// Only a prepared statement's results hold every bit of a FLOAT, and the driver
	// prepares only what has parameters. So there always is one.
	s.rows, err = s.connection.QueryContext(ctx, s.table.statement()+" LIMIT ?", append(slices.Clip(s.table.where.args), int64(math.MaxInt64))...)
	return err
}

func (s *scan) Next(ctx *sql.Context) (sql.Row, error) {
	if s.cancel == nil {
		if err := s.start(ctx); err != nil {
			return nil, s.end(ctx, err)
		}
	}
	if s.rows == nil {
		return nil, io.ErrUnexpectedEOF
	}
	if !s.rows.Next() {
		return nil, s.end(ctx, s.rows.Err())
	}
	s.row = make(sql.Row, len(s.table.Selected()))
	if err := s.rows.Scan(s.cells...); err != nil {
		return nil, fault.OfRead(s.table.database.explain(ctx, err))
	}
	return s.row, nil
}

func (s *scan) end(ctx *sql.Context, err error) error {
	if s.over = err == nil || ctx.Err() == nil; err == nil {
		return io.EOF
	}
	return fault.OfRead(s.table.database.explain(ctx, err))
}

// Close cancels first, which drops the connection of an unfinished scan: the
// driver would otherwise read the rest of the table.
func (s *scan) Close(*sql.Context) error {
	if s.cancel != nil {
		s.cancel()
	}
	if s.rows != nil {
		s.rows.Close()
	}
	if s.connection == nil {
		return nil
	}
	if d := s.table.database; !s.over && s.thread.id != 0 {
		// The connection must not serve another query while the KILL is on its way.
		_ = s.connection.Raw(func(any) error { return driver.ErrBadConn })
		d.stopping.Go(func() { d.stop(s.thread) })
	}
	s.connection.Close()
	s.connection = nil
	return nil
}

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
