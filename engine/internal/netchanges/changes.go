package netchanges

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// logs is a scan of a typed table whose fields are its source columns.
type logs struct {
	*logtable.Scan
	sources []scan.Column
	zone    *time.Location
}

// field is a place in logs.sources, where each old_ column is followed by its new_ one.
type field int

// typeField stands for the result's column type.
const typeField field = -1

func (f field) isNew() bool { return f > 0 && f%2 == 1 }
func (f field) old() field  { return f &^ 1 }

// indexIn is where one definition of the table has a field's column, or -1.
func (l *logs) indexIn(table *row.Table, f field) int {
	return table.Index(strings.TrimPrefix(l.sources[f.old()].Name, "old_"))
}

// place is the number of a change's part, and then its number in that part.
type place int64

func startOf(part int) place { return place(part) << 32 }

// changes reads the logs for one goroutine.
type changes struct {
	*logs
	reader *logtable.ChangeReader
	batch  *vector.Batch
	// The current batch has the changes from first up to end.
	first, end place

	// completed has a vector for each field.
	completed   []vector.Vector
	cellReaders map[loggedField]sqltype.CellReader
	cell        []byte
}

type loggedField struct {
	table *row.Table
	field field
}

func (l *logs) newChanges() *changes {
	return &changes{logs: l, reader: l.NewChangeReader(), completed: make([]vector.Vector, len(l.sources)), cellReaders: map[loggedField]sqltype.CellReader{}}
}

func (c *changes) Close() { c.reader.Close() }

// read calls visit with each batch of a part as the current one.
func (c *changes) read(ctx context.Context, part int, visit func() error) error {
	c.end = startOf(part)
	return c.reader.Read(ctx, part, func(b *vector.Batch) error {
		c.batch, c.first, c.end = b, c.end, c.end+place(len(b.Rows))
		return visit()
	})
}

// rowAt is a change's row in the current batch.
func (c *changes) rowAt(p place) int32 { return c.batch.Rows[p-c.first] }

// load computes a field for some rows of the current batch. It lasts until the next call for the same field.
func (c *changes) load(f field, rows []int32) (*vector.Vector, error) {
	v, err := c.batch.Load(int(f), rows)
	if err != nil || !f.isNew() || v.Tagged&sqltype.Missing == 0 {
		return v, err
	}
	mayBeUnlogged := func(at int32) bool {
		return v.IsNull(at) && c.reader.Lacks(at) && c.reader.Stream(at).Kind == row.Update
	}
	if !slices.ContainsFunc(rows, mayBeUnlogged) {
		return v, nil
	}
	// The typed table has NULL for a column that an update did not log, and so left alone.
	completed := &c.completed[f]
	completed.Reset(len(v.Words), v.Textual)
	for _, at := range rows {
		value := v.Value(at)
		if mayBeUnlogged(at) {
			if value, err = c.left(f, at); err != nil {
				return nil, err
			}
		}
		completed.Set(at, value)
	}
	return completed, nil
}

// left reads a field as an update left it.
func (c *changes) left(f field, at int32) (value sqltype.Value, err error) {
	change, err := c.reader.Change(at)
	if err != nil {
		return value, err
	}
	logged := loggedField{change.After.Table(), f}
	index := c.indexIn(logged.table, f)
	if index < 0 {
		return sqltype.NullValue, nil
	}
	cell, state := change.Left(index)
	if state != row.Present {
		return sqltype.NullValue, nil
	}
	if c.cellReaders[logged] == nil {
		c.cellReaders[logged] = c.sources[f].Type.Reader(&logged.table.Columns[index])
	}
	if value, c.cell, err = c.cellReaders[logged](c.cell[:0], cell, c.zone); err != nil {
		return value, c.reader.Fault(at, err)
	}
	return value, nil
}
