package follow

import (
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/logtable"
)

// check refuses a query unless each of its rows comes from one row of the logs.
// Only then is its answer over new transactions the rest of its answer over all.
func check(_ *expr.Env, node plan.Node) error {
	if reason := obstacle(node); reason != "" {
		return fmt.Errorf("this query cannot be followed: %s; a followed query only filters and projects one table, such as changes", reason)
	}
	return nil
}

func obstacle(node plan.Node) string {
	if node == nil {
		return "it is not a SELECT"
	}
	if slices.ContainsFunc(plan.Exprs(node), (*expr.Expr).HasSubquery) {
		return "a subquery would see only the newest changes"
	}
	switch n := node.(type) {
	case *plan.Project:
		return obstacle(n.Input)
	case *plan.Filter:
		return obstacle(n.Input)
	case *plan.Shared:
		return obstacle(n.Spool.Input)
	case *plan.Scan:
		if table, ok := n.Table.(*logtable.Table); ok && table.Streamed() {
			return ""
		}
	case *plan.Group, *plan.Rollup:
		return "groups, aggregates and DISTINCT are never complete while changes keep coming"
	case *plan.Window:
		return "a window function needs the rows that are still to come"
	case *plan.Sort:
		return "ORDER BY needs the rows that are still to come"
	case *plan.Limit:
		return "LIMIT would end it (use head)"
	case *plan.Join, *plan.Union, *plan.Intersect:
		return "a join or UNION reads more than one table"
	}
	return "what it reads is not a table that grows row by row with the logs"
}
