package resolve

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
)

// values is the node of VALUES ROW(…), ROW(…). A query without FROM reads one row of no columns.
type values struct {
	schema sql.Schema
	rows   [][]sql.Expression
}

// values types each column as a UNION of the rows would.
func (r *resolver) values(s *scope, list *ast.ValuesStatement) sql.Node {
	v := &values{rows: make([][]sql.Expression, len(list.Rows))}
	s = s.over(relation{}, fromClause)
	for i, row := range list.Rows {
		if len(row) != len(list.Rows[0]) || len(row) == 0 {
			fail(mysql.ER_WRONG_VALUE_COUNT_ON_ROW, "row %d of VALUES has %d values: each needs as many as the first, and at least one", i+1, len(row))
		}
		for _, e := range row {
			v.rows[i] = append(v.rows[i], exact.Operand(r.scalar(s, e)))
		}
	}
	for i := range v.rows[0] {
		column := make([]sql.Expression, len(v.rows))
		for j, row := range v.rows {
			column[j] = row[i]
		}
		typ := r.commonType(column)
		for _, row := range v.rows {
			row[i] = r.cast(row[i], typ)
		}
		v.schema = append(v.schema, &sql.Column{Name: fmt.Sprint("column_", i), Type: typ, Nullable: true})
	}
	return v
}

func (v *values) Resolved() bool                 { return true }
func (v *values) IsReadOnly() bool               { return true }
func (v *values) Children() []sql.Node           { return nil }
func (v *values) Schema(*sql.Context) sql.Schema { return slices.Clip(v.schema) }
func (v *values) String() string                 { return fmt.Sprintf("Values(%d rows)", len(v.rows)) }
func (v *values) Expressions() []sql.Expression  { return slices.Concat(v.rows...) }

func (v *values) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return v, nil }

func (v *values) WithExpressions(_ *sql.Context, exprs ...sql.Expression) (sql.Node, error) {
	return &values{v.schema, slices.Collect(slices.Chunk(exprs, len(v.schema)))}, nil
}

func (v *values) BuildRowIter(ctx *sql.Context, _ sql.NodeExecBuilder, _ sql.Row) (_ sql.RowIter, err error) {
	rows := make([]sql.Row, len(v.rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		rows[i], err = tuple.Evaluate(ctx, sql.Row{}, v.rows[i], nil)
	}
	return tuple.Over(rows), err
}
