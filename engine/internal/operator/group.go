package operator

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

func (b *builder) group(ctx *sql.Context, node *plan.GroupBy, outer sql.Row) (sql.RowIter, error) {
	grouping, err := aggregate.NewPlan(ctx, node)
	if err != nil {
		return nil, err
	}
	return tuple.Blocking(func(ctx *sql.Context, _ *budget.Account) (sql.RowIter, error) {
		groups := grouping.NewGroups()
		// The rows come in order, so one rank serves them all.
		err := tuple.Each(ctx, b.children, node.Child, outer, func(row sql.Row) error {
			return groups.Fold(ctx, row, 1, aggregate.Rank{})
		})
		if err != nil {
			groups.Close(ctx)
			return nil, err
		}
		return groups.Rows(ctx)
	}), nil
}
