package session

import (
	"io"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// memoryTable is a table whose rows never change.
type memoryTable struct {
	name   string
	schema sql.Schema
	rows   []sql.Row
	size   int64
	zone   *time.Location // whose clock its TIMESTAMP values show
}

// emptyTable has the columns of a query's result.
func emptyTable(database, name string, result sql.Schema) *memoryTable {
	t := &memoryTable{name: name}
	for _, c := range result {
		t.schema = append(t.schema, &sql.Column{Name: c.Name, Type: c.Type, Nullable: true, Source: name, DatabaseSource: database})
	}
	return t
}

func (t *memoryTable) Name() string                   { return t.name }
func (t *memoryTable) String() string                 { return t.name }
func (t *memoryTable) Schema(*sql.Context) sql.Schema { return t.schema }
func (t *memoryTable) Collation() sql.CollationID     { return sql.Collation_Default }
func (t *memoryTable) IsTemporary() bool              { return true }

func (t *memoryTable) RowCount(*sql.Context) (uint64, bool, error) {
	return uint64(len(t.rows)), true, nil
}

func (t *memoryTable) DataLength(*sql.Context) (uint64, error) {
	return uint64(t.size), nil
}

type wholeTable struct{}

func (wholeTable) Key() []byte { return nil }

func (t *memoryTable) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(wholeTable{}), nil
}

func (t *memoryTable) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	zone, err := sqltype.Zone(ctx)
	return &memoryRows{table: t, rest: t.rows, zone: zone}, err
}

type memoryRows struct {
	table *memoryTable
	rest  []sql.Row
	zone  *time.Location
}

func (r *memoryRows) Next(ctx *sql.Context) (sql.Row, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(r.rest) == 0 {
		return nil, io.EOF
	}
	row := slices.Clone(r.rest[0]) // operators append to rows and write into them
	r.rest = r.rest[1:]
	if r.zone != r.table.zone {
		for i, v := range row {
			wall, ok := v.(time.Time)
			if date, _ := sqltype.DateOf(v); ok && date.Real() && types.IsTimestampType(r.table.schema[i].Type) {
				row[i] = sqltype.Timestamp(sqltype.Instant(wall, r.table.zone), r.zone)
			}
		}
	}
	return row, nil
}

func (*memoryRows) Close(*sql.Context) error { return nil }
