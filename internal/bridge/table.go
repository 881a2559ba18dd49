package bridge

import (
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Table presents a scan.Table to go-mysql-server. The scan.Table may also have the methods
// Comment() string and Collation() sqltype.Collation.
type Table struct {
	source scan.Table
	// exact and stock describe all the columns, for an OwnSession and for any other.
	exact, stock sql.Schema
	// projection is nil until the table is narrowed. fields are the columns that rows have.
	projection []string
	fields     []scan.Field
}

var (
	_ sql.ProjectedTable  = (*Table)(nil)
	_ sql.PrimaryKeyTable = (*Table)(nil)
	_ sql.StatisticsTable = (*Table)(nil)
	_ sql.CommentedTable  = (*Table)(nil)
)

// NewTable presents a table as one of a database.
func NewTable(database string, source scan.Table) *Table {
	t := &Table{source: source, exact: Schema(database, source.Name(), source.Columns())}
	for i, column := range t.exact {
		if _, ok := column.Type.(wrapper); ok {
			column = column.Copy()
			column.Type = unwrapped(column.Type)
		}
		t.stock, t.fields = append(t.stock, column), append(t.fields, scan.Field{Column: i})
	}
	return t
}

// Schema describes the columns of a table to go-mysql-server.
func Schema(database, table string, columns []scan.Column) sql.Schema {
	schema := make(sql.Schema, len(columns))
	for i, c := range columns {
		schema[i] = &sql.Column{
			Name: c.Name, Type: SQLType(c.Type), Comment: c.Comment, Nullable: c.Nullable, PrimaryKey: c.PrimaryKey,
			Source: table, DatabaseSource: database,
		}
	}
	return schema
}

// Source is the table that is presented, with all its columns.
func (t *Table) Source() scan.Table { return t.source }

func (t *Table) Name() string          { return t.source.Name() }
func (t *Table) String() string        { return t.source.Name() }
func (t *Table) Projections() []string { return t.projection }

func (t *Table) allColumns(ctx *sql.Context) sql.Schema {
	if isOwn(ctx) {
		return t.exact
	}
	return t.stock
}

func (t *Table) Schema(ctx *sql.Context) sql.Schema {
	all := t.allColumns(ctx)
	if t.projection == nil {
		return all
	}
	schema := make(sql.Schema, len(t.fields))
	for i, field := range t.fields {
		schema[i] = all[field.Column]
	}
	return schema
}

func (t *Table) Comment() string {
	if commented, ok := t.source.(interface{ Comment() string }); ok {
		return commented.Comment()
	}
	return ""
}

func (t *Table) Collation() sql.CollationID {
	if collated, ok := t.source.(interface{ Collation() sqltype.Collation }); ok && Supported(sql.CollationID(collated.Collation().ID)) {
		return sql.CollationID(collated.Collation().ID)
	}
	return carrier(sqltype.DefaultCollation)
}

// PrimaryKeySchema is where go-mysql-server looks for all the columns of a narrowed table.
func (t *Table) PrimaryKeySchema(ctx *sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(t.allColumns(ctx))
}

func (t *Table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	narrowed := &Table{source: t.source, exact: t.exact, stock: t.stock, projection: append([]string{}, names...)}
	for _, name := range names {
		column := t.exact.IndexOfColName(name)
		if column < 0 {
			return nil, sql.ErrTableColumnNotFound.New(t.Name(), name)
		}
		narrowed.fields = append(narrowed.fields, scan.Field{Column: column})
	}
	return narrowed, nil
}

// RowCount is the table's estimate.
func (t *Table) RowCount(ctx *sql.Context) (count uint64, exact bool, err error) {
	request, err := t.request(ctx)
	if err != nil {
		return 0, false, err
	}
	outline, err := t.source.Outline(ctx, request)
	return uint64(outline.Rows), false, err
}

// DataLength is unknown.
func (t *Table) DataLength(*sql.Context) (uint64, error) { return 0, nil }

func (t *Table) request(ctx *sql.Context) (scan.Request, error) {
	zone, err := Zone(ctx)
	return scan.Request{Fields: slices.Clone(t.fields), Zone: zone}, err
}

type onlyPartition struct{}

func (onlyPartition) Key() []byte { return nil }

// Partitions gives one, so that rows come in the table's order.
func (t *Table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(onlyPartition{}), nil
}

func (t *Table) PartitionRows(*sql.Context, sql.Partition) (sql.RowIter, error) {
	return &rowIter{table: t}, nil
}

var errStopped = errors.New("no more rows are wanted")

// readAll gives yield the rows of each batch.
func (t *Table) readAll(ctx *sql.Context, yield func([]sql.Row) error) error {
	request, err := t.request(ctx)
	if err != nil {
		return err
	}
	opened, err := t.source.Open(ctx, request)
	if err != nil {
		return err
	}
	defer opened.Close()
	reader := opened.NewReader()
	defer reader.Close()
	columns := t.source.Columns()
	convert := func(batch *vector.Batch) error {
		vectors, err := batch.Columns(len(t.fields))
		if err != nil {
			return err
		}
		rows := make([]sql.Row, len(batch.Rows))
		for i, row := range batch.Rows {
			rows[i] = make(sql.Row, len(vectors))
			for field, v := range vectors {
				column := t.fields[field].Column
				typ, value := columns[column].Type, v.Value(row)
				if typ.Class().Labelled() && types.IsText(t.stock[column].Type) && !value.IsNull() { // It refused the labels.
					typ, value = sqltype.LongText, sqltype.TextValue(typ.Format(value, nil))
				}
				rows[i][field] = SQLValue(typ, value, request.Zone)
			}
		}
		return yield(rows)
	}
	for part := range opened.Parts() {
		if err := reader.Read(ctx, part, convert); err != nil {
			return err
		}
	}
	return nil
}

// rowIter starts at the first Next, since go-mysql-server opens iterators that it never reads.
type rowIter struct {
	table   *Table
	next    func() ([]sql.Row, bool)
	stop    func()
	pending []sql.Row
	// end is why there are no more batches.
	end error
}

func (r *rowIter) Next(ctx *sql.Context) (sql.Row, error) {
	if r.next == nil {
		r.next, r.stop = iter.Pull(func(yield func([]sql.Row) bool) {
			r.end = r.table.readAll(ctx, func(rows []sql.Row) error {
				if !yield(rows) {
					return errStopped
				}
				return ctx.Err()
			})
			if r.end = fault.OfRead(r.end); r.end == nil {
				r.end = io.EOF
			}
		})
	}
	for len(r.pending) == 0 {
		var more bool
		if r.pending, more = r.next(); !more {
			return nil, r.end
		}
	}
	row := r.pending[0]
	r.pending = r.pending[1:]
	return row, nil
}

func (r *rowIter) Close(*sql.Context) error {
	if r.stop != nil {
		r.stop()
	}
	return nil
}
