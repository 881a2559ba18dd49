// Package tables presents binary logs to go-mysql-server as tables.
//
// A Table is a list of Columns over one kind of rows. A Scan of it is a list of
// parts that Readers can take in parallel. The engine's own way in, PartitionRows,
// is one Reader over all parts; engine/pushdown uses many.
package tables

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// rowKind is what a table has one row for.
type rowKind uint8

const (
	changeRows rowKind = iota
	// partitionRows are changeRows with two rows for a move.
	partitionRows
	uncommittedRows
	eventRows
	transactionRows
	statementRows
	// recordRows are worked out before the first is read.
	recordRows
)

// Table is a read-only view of the logs. It holds no data: each statement reads
// its own snapshot.
type Table struct {
	catalog                 *Catalog
	database, name, comment string
	kind                    rowKind
	columns                 []*Column
	// records makes the rows of a table of recordRows.
	records func(ctx *sql.Context, s *Scan) ([]record, error)
	// only is the logged table that a typed table shows.
	only schema.Name
	// ignoresNotices: the table says nothing of changes. onlyUpdates: nothing of inserts and deletes.
	ignoresNotices, onlyUpdates bool

	// projection is nil for all columns.
	projection []*Column
}

var (
	_ sql.ProjectedTable  = (*Table)(nil)
	_ sql.PrimaryKeyTable = (*Table)(nil)
	_ sql.StatisticsTable = (*Table)(nil)
	_ sql.CommentedTable  = (*Table)(nil)
)

func (t *Table) Name() string               { return t.name }
func (t *Table) String() string             { return t.name }
func (t *Table) Comment() string            { return t.comment }
func (t *Table) Collation() sql.CollationID { return sqltype.DefaultCollation }

// Streamed tells joins that the table is large and costly to read twice.
func (t *Table) Streamed() bool { return t.kind != recordRows }

// Columns returns the columns that rows have, after any projection.
func (t *Table) Columns() []*Column {
	if t.projection != nil {
		return t.projection
	}
	return t.columns
}

func (t *Table) Schema(*sql.Context) sql.Schema { return t.schemaOf(t.Columns()) }

// PrimaryKeySchema has no key. The engine projects only tables that have the method.
func (t *Table) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(t.schemaOf(t.columns))
}

func (t *Table) schemaOf(columns []*Column) sql.Schema {
	result := make(sql.Schema, len(columns))
	for i, c := range columns {
		result[i] = &sql.Column{
			Name: c.Name, Type: c.Type, Nullable: c.Nullable, Comment: c.Comment, Source: t.name, DatabaseSource: t.database,
		}
	}
	return result
}

func (t *Table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	projected := *t
	projected.projection = make([]*Column, len(names))
	for i, name := range names {
		at := slices.IndexFunc(t.columns, func(c *Column) bool { return strings.EqualFold(c.Name, name) })
		if at < 0 {
			return nil, fmt.Errorf("table %s has no column %s", t.name, name)
		}
		projected.projection[i] = t.columns[at]
	}
	return &projected, nil
}

func (t *Table) Projections() []string {
	if t.projection == nil {
		return nil
	}
	names := make([]string, len(t.projection))
	for i, c := range t.projection {
		names[i] = c.Name
	}
	return names
}

// RowCount is an order of magnitude for the planner, given without reading a log.
func (t *Table) RowCount(*sql.Context) (count uint64, exact bool, err error) {
	if t.Streamed() {
		return 1e9, false, nil
	}
	return 1e3, false, nil
}

// DataLength is unknown.
func (t *Table) DataLength(*sql.Context) (uint64, error) { return 0, nil }

type onlyPartition struct{}

func (onlyPartition) Key() []byte { return nil }

func (t *Table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(onlyPartition{}), nil
}

// PartitionRows reads all rows, one after another.
func (t *Table) PartitionRows(*sql.Context, sql.Partition) (sql.RowIter, error) {
	return &plainRows{table: t}, nil
}

// plainRows starts at the first Next, since the engine opens iterators that it never reads.
type plainRows struct {
	table   *Table
	reader  *Reader
	part    int
	inBatch bool
}

func (p *plainRows) Next(ctx *sql.Context) (sql.Row, error) {
	if p.reader == nil {
		scan, err := p.table.Scan(ctx, Request{Columns: p.table.Columns()})
		if err != nil {
			return nil, err
		}
		p.reader = scan.NewReader(PerRow)
	}
	r := p.reader
	for !p.inBatch || !r.NextRow() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if p.inBatch = p.part > 0 && r.NextBatch(); p.inBatch {
			continue
		}
		if err := r.Err(); err != nil {
			return nil, err
		}
		if p.part == r.scan.Parts() {
			return nil, io.EOF
		}
		r.Reset(p.part)
		p.part++
	}
	row := make(sql.Row, len(p.table.Columns()))
	for i, c := range p.table.Columns() {
		row[i] = c.Value(r)
	}
	return row, r.Err()
}

func (p *plainRows) Close(*sql.Context) error {
	if p.reader != nil {
		p.reader.Close()
	}
	return nil
}
