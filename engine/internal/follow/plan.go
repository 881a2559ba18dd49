package follow

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/binlogsql/binlogsql/tables"
)

// check refuses a query unless each of its rows comes from one row of the logs.
// Only then is its answer over new transactions the rest of its answer over all.
func check(ctx *sql.Context, node sql.Node) error {
	if reason := obstacle(ctx, node); reason != "" {
		return fmt.Errorf("this query cannot be followed: %s; a followed query only filters and projects one table, such as changes", reason)
	}
	return nil
}

func obstacle(ctx *sql.Context, node sql.Node) string {
	if n, ok := node.(sql.Expressioner); ok {
		for _, e := range n.Expressions() {
			if transform.InspectExpr(ctx, e, isSubquery) {
				return "a subquery would see only the newest changes"
			}
		}
	}
	switch n := node.(type) {
	case nil:
		return "it is not a SELECT"
	case *plan.Project, *plan.Filter, *plan.Having, *plan.TableAlias, *plan.SubqueryAlias:
		return obstacle(ctx, n.Children()[0])
	case *plan.ResolvedTable:
		if table, ok := n.UnderlyingTable().(*tables.Table); ok && table.Streamed() {
			return ""
		}
	case *plan.GroupBy:
		return "groups and aggregates are never complete while changes keep coming"
	case *plan.Window:
		return "a window function needs the rows that are still to come"
	case *plan.Sort, *plan.TopN:
		return "ORDER BY needs the rows that are still to come"
	case *plan.Distinct:
		return "DISTINCT would have to remember every row"
	case *plan.Limit, *plan.Offset:
		return "LIMIT would end it (use head)"
	}
	if len(node.Children()) > 1 {
		return "a join or UNION reads more than one table"
	}
	return "what it reads is not a table that grows row by row with the logs"
}

func isSubquery(_ *sql.Context, e sql.Expression) bool {
	switch e.(type) {
	case *plan.Subquery, *plan.ExistsSubquery:
		return true
	}
	return false
}
