package attach

import (
	"io"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables/internal/projection"
)

// Table is a report held in memory. Nothing changes it, so any number of
// queries may read it at once.
type Table struct {
	projection.Table
	grid *grid
}

var (
	_ sql.ProjectedTable  = (*Table)(nil)
	_ sql.PrimaryKeyTable = (*Table)(nil)
	_ sql.StatisticsTable = (*Table)(nil)
)

// prepare gives a grid its column names and types, after which it does not change.
func (g *grid) prepare(opts options) error {
	if err := g.layOut(opts); err != nil {
		return err
	}
	return g.inferTypes(opts)
}

func newTable(name string, g *grid) *Table {
	schema := make(sql.Schema, len(g.columns))
	for i, c := range g.columns {
		schema[i] = &sql.Column{Name: c.name, Type: c.typ, Nullable: true}
	}
	return &Table{projection.New("binlog", name, sqltype.DefaultCollation, schema), g}
}

// Size is the bytes that tables hold. A sheet with two names counts once.
func Size(tables []*Table) (bytes int64) {
	seen := map[*grid]bool{}
	for _, t := range tables {
		if !seen[t.grid] {
			seen[t.grid] = true
			bytes += int64(t.grid.size)
		}
	}
	return bytes
}

// WithProjections implements sql.ProjectedTable.
func (t *Table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	narrowed, err := t.Narrow(names)
	return &Table{narrowed, t.grid}, err
}

// RowCount implements sql.StatisticsTable; the count is exact.
func (t *Table) RowCount(*sql.Context) (uint64, bool, error) { return uint64(t.grid.rows()), true, nil }

// DataLength implements sql.StatisticsTable.
func (t *Table) DataLength(*sql.Context) (uint64, error) { return uint64(t.grid.size), nil }

// PartitionRows gives the rows in the file's order.
func (t *Table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	zone, err := sqltype.Zone(ctx)
	if err != nil {
		return nil, err
	}
	it := &rowIter{rows: t.grid.rows(), zone: zone}
	for _, i := range t.Selected() {
		it.columns = append(it.columns, t.grid.columns[i])
	}
	return it, nil
}

type rowIter struct {
	columns    []*column
	zone       *time.Location
	next, rows int
}

func (it *rowIter) Next(ctx *sql.Context) (row sql.Row, err error) {
	if it.next == it.rows {
		return nil, io.EOF
	}
	if it.next%1024 == 0 && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	row = make(sql.Row, len(it.columns))
	for i, c := range it.columns {
		if text, ok := c.at(it.next); ok {
			if row[i], err = c.value(text, it.zone); err != nil {
				return nil, err
			}
		}
	}
	it.next++
	return row, nil
}

func (it *rowIter) Close(*sql.Context) error { return nil }
