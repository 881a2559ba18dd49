package netchanges

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/past"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// tableLogs is the open scan of one table's changes, which all three passes read.
type tableLogs struct {
	*logtable.Scan
	// sources are the scan's fields. Each column of the table appears twice: as old_name, and then as new_name.
	sources []scan.Column
	zone    *time.Location
	// aftermath is nil unless cascades reach the table.
	aftermath *past.Aftermath
}

// field is an index in tableLogs.sources. Even fields are old_ columns, and odd fields are new_ columns.
type field int

// typeField stands for the result's column named type, which is computed and so has no source.
const typeField field = -1

func (f field) isNew() bool { return f > 0 && f%2 == 1 }
func (f field) old() field  { return f &^ 1 }

// indexIn returns the index of a field's column in one definition of the table, or -1 if that definition lacks the
// column.
func (l *tableLogs) indexIn(table *row.Table, f field) int {
	return table.Index(strings.TrimPrefix(l.sources[f.old()].Name, "old_"))
}

// changeID identifies a change: the high 32 bits are the number of its part of the scan, and the low 32 bits count the
// changes before it in that part. IDs rise in log order, and are the same in every pass.
type changeID int64

func firstChangeOf(part int) changeID { return changeID(part) << 32 }

// changeReader reads batches of changes, and numbers the changes. Each goroutine has its own.
type changeReader struct {
	*tableLogs
	reader *logtable.ChangeReader
	batch  *vector.Batch
	// The current batch holds the changes with IDs from first up to, but not including, end.
	first, end changeID

	// completed has, for each field, room for a copy of its vector in which the unlogged values are filled in.
	completed   []vector.Vector
	cellReaders map[loggedField]sqltype.CellReader
	cell        []byte
	// followed has the same room for the values after cascades.
	followed []vector.Vector
	follower *past.Follower
}

type loggedField struct {
	table *row.Table
	field field
}

func (l *tableLogs) openReader() *changeReader {
	return &changeReader{
		tableLogs: l, reader: l.NewChangeReader(), cellReaders: map[loggedField]sqltype.CellReader{},
		completed: make([]vector.Vector, len(l.sources)), followed: make([]vector.Vector, len(l.sources)),
	}
}

func (c *changeReader) Close() { c.reader.Close() }

// read makes each batch of a part the current batch in turn, and calls visit.
func (c *changeReader) read(ctx context.Context, part int, visit func() error) error {
	c.end = firstChangeOf(part)
	return c.reader.Read(ctx, part, func(b *vector.Batch) error {
		c.batch, c.first, c.end = b, c.end, c.end+changeID(len(b.Rows))
		return visit()
	})
}

// rowAt returns the row of the current batch that holds a change.
func (c *changeReader) rowAt(id changeID) int32 { return c.batch.Rows[id-c.first] }

// load computes a field for some rows of the current batch. The vector is valid until the next call for the same field.
func (c *changeReader) load(f field, rows []int32) (*vector.Vector, error) {
	v, err := c.loadAsLogged(f, rows)
	if err != nil || !f.isNew() || c.aftermath == nil {
		return v, err
	}
	return c.withCascades(f, v, rows)
}

func (c *changeReader) loadAsLogged(f field, rows []int32) (*vector.Vector, error) {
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
	// An update need not log a column that it did not change. The typed table shows NULL there, but the net change must
	// show the value that the row kept.
	completed := &c.completed[f]
	completed.Reset(len(v.Words), v.Textual)
	for _, at := range rows {
		value := v.Value(at)
		if mayBeUnlogged(at) {
			if value, err = c.valueAfterUpdate(f, at); err != nil {
				return nil, err
			}
		}
		completed.Set(at, value)
	}
	return completed, nil
}

// valueAfterUpdate returns a new_ field's value. If the after image lacks the column, the value is taken from the
// before image.
func (c *changeReader) valueAfterUpdate(f field, at int32) (value sqltype.Value, err error) {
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
