package live

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/token"
	"github.com/binlogsql/binlogsql/tables/internal/projection"
)

// Table is a remote table or view, with the columns and the condition that a
// query will send for it.
type Table struct {
	projection.Table
	database *Database
	columns  []column
	// rows and length are the server's estimates.
	rows, length uint64
	where        condition
}

var (
	_ sql.ProjectedTable  = (*Table)(nil)
	_ sql.PrimaryKeyTable = (*Table)(nil)
	_ sql.FilteredTable   = (*Table)(nil)
	_ sql.StatisticsTable = (*Table)(nil)
)

// WithProjections implements sql.ProjectedTable.
func (t *Table) WithProjections(_ *sql.Context, names []string) (_ sql.Table, err error) {
	narrowed := *t
	narrowed.Table, err = t.Narrow(names)
	return &narrowed, err
}

// RowCount implements sql.StatisticsTable.
func (t *Table) RowCount(*sql.Context) (uint64, bool, error) { return t.rows, false, nil }

// DataLength implements sql.StatisticsTable.
func (t *Table) DataLength(*sql.Context) (uint64, error) { return t.length, nil }

// Filters is how EXPLAIN learns what is sent. The engine calls nothing else of
// sql.FilteredTable; filters arrive through Where.
func (t *Table) Filters() []sql.Expression {
	if t.where.text == "" {
		return nil
	}
	return []sql.Expression{expression.NewUnresolvedColumn("sent: " + t.where.text)}
}

func (t *Table) HandledFilters(*sql.Context, []sql.Expression) []sql.Expression { return nil }
func (t *Table) WithFilters(*sql.Context, []sql.Expression) sql.Table           { return t }

// statement is what the server is sent.
func (t *Table) statement() string {
	var list []string
	for _, i := range t.Selected() {
		list = append(list, t.columns[i].selected())
	}
	if list == nil {
		list = []string{"1"}
	}
	statement := "SELECT " + strings.Join(list, ", ") + " FROM " + token.QuoteName(t.Name())
	if t.where.text != "" {
		statement += " WHERE " + t.where.text
	}
	return statement
}

// PartitionRows sends nothing until the first row is asked for.
func (t *Table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	zone, err := sqltype.Zone(ctx)
	return &scan{table: t, zone: zone}, err
}
