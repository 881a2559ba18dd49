package operator

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/iters"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

func (b *builder) sort(node *plan.Sort, outer sql.Row) sql.RowIter {
	return b.first(node.Child, outer, node.SortConditions, math.MaxInt64, new(int64))
}

func (b *builder) top(ctx *sql.Context, node *plan.TopN, outer sql.Row) (sql.RowIter, error) {
	limit, err := iters.GetInt64Value(ctx, node.Limit)
	if err != nil {
		return nil, err
	}
	counted := &foundRows{}
	counted.RowIter = b.first(node.Child, outer, node.SortConditions, limit, &counted.count)
	if node.CalcFoundRows {
		return counted, nil
	}
	return counted.RowIter, nil
}

// first yields the first rows of a node in some order, and counts all its rows.
func (b *builder) first(node sql.Node, outer sql.Row, order sql.SortConditions, limit int64, count *int64) sql.RowIter {
	return tuple.Blocking(func(ctx *sql.Context, account *budget.Account) (sql.RowIter, error) {
		sorted := tuple.Sorted{Ranking: tuple.NewRanking(ctx, order, limit)}
		err := tuple.Each(ctx, b.children, node, outer, func(row sql.Row) error {
			*count++
			return sorted.Add(ctx, account, row)
		})
		if err != nil {
			return nil, err
		}
		rows, err := sorted.Rows(ctx, account)
		return tuple.Over(rows), err
	})
}

// foundRows serves SQL_CALC_FOUND_ROWS.
type foundRows struct {
	sql.RowIter
	count int64
}

func (f *foundRows) Close(ctx *sql.Context) error {
	ctx.GetLastQueryInfo().FoundRows.Store(f.count)
	return f.RowIter.Close(ctx)
}
