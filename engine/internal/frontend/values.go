package frontend

import (
	"fmt"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// values lowers VALUES ROW(…), ROW(…). It types each column as a UNION of the rows would.
func (r *resolver) values(s *scope, list *ast.ValuesStatement) plan.Node {
	node := &plan.Values{Rows: make([][]*expr.Expr, len(list.Rows))}
	s = s.nested(relation{}, fromClause)
	for i, row := range list.Rows {
		if len(row) != len(list.Rows[0]) || len(row) == 0 {
			fail(mysql.ER_WRONG_VALUE_COUNT_ON_ROW, "row %d of VALUES has %d values: each needs as many as the first, and at least one", i+1, len(row))
		}
		node.Rows[i] = r.scalars(s, row...)
	}
	for i := range node.Rows[0] {
		values := make([]*expr.Expr, len(node.Rows))
		for j, row := range node.Rows {
			values[j] = row[i]
		}
		column := r.commonColumn(fmt.Sprint("column_", i), values)
		for _, row := range node.Rows {
			row[i] = r.cast(row[i], column.Type)
		}
		node.Output = append(node.Output, column)
	}
	return node
}
