// Package projection has what attached files and live tables share: a name,
// a schema, and the columns of it that a query reads.
package projection

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
)

// Table is all of a sql.ProjectedTable with one partition, except its rows.
type Table struct {
	name      string
	collation sql.CollationID
	full      sql.Schema
	schema    sql.Schema
	// names is nil until the table is narrowed.
	names    []string
	selected []int
}

// New describes a table with all its columns selected. It keeps the schema.
func New(database, name string, collation sql.CollationID, schema sql.Schema) Table {
	t := Table{name: name, collation: collation, full: schema, schema: schema}
	for i, column := range schema {
		column.DatabaseSource, column.Source = database, name
		t.selected = append(t.selected, i)
	}
	return t
}

// Narrow gives a copy with only the named columns, which may be none.
func (t Table) Narrow(names []string) (Table, error) {
	t.names, t.schema, t.selected = append([]string{}, names...), sql.Schema{}, nil
	for _, name := range names {
		i := t.full.IndexOfColName(name)
		if i < 0 {
			return t, sql.ErrTableColumnNotFound.New(t.name, name)
		}
		t.schema, t.selected = append(t.schema, t.full[i]), append(t.selected, i)
	}
	return t, nil
}

// Selected gives each column's place in the full schema.
func (t Table) Selected() []int { return slices.Clip(t.selected) }

func (t Table) Name() string                   { return t.name }
func (t Table) String() string                 { return t.name }
func (t Table) Collation() sql.CollationID     { return t.collation }
func (t Table) Schema(*sql.Context) sql.Schema { return t.schema }
func (t Table) Projections() []string          { return t.names }

// PrimaryKeySchema is where the engine looks for the full schema of a narrowed table.
func (t Table) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(t.full)
}

// Partitions gives the one partition.
func (t Table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(whole{}), nil
}

type whole struct{}

func (whole) Key() []byte { return nil }
