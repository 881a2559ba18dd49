// Package operator replaces the engine's relational operators (grouping,
// sorting, DISTINCT, set operations, windows, joins and subqueries) with ones
// that compare values as MySQL does, charge the query's memory budget, stop
// when cancelled, and read the logs once.
package operator

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/rowexec"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/engine/internal/operator/window"
)

// Install makes go-mysql-server's executor run our operators.
func Install(executor *rowexec.BaseBuilder) { executor.PriorityBuilder = &builder{executor} }

type builder struct {
	children sql.NodeExecBuilder
}

// Build returns nil for a node that it leaves to the engine.
func (b *builder) Build(ctx *sql.Context, node sql.Node, outer sql.Row) (sql.RowIter, error) {
	switch n := node.(type) {
	case *plan.Project:
		rows, err := b.children.Build(ctx, n.Child, outer)
		return &projected{rows, n.Projections}, err
	case *plan.Filter:
		return b.filter(ctx, n.Expression, n.Child, outer)
	case *plan.Having:
		return b.filter(ctx, n.Cond, n.Child, outer)
	case *plan.GroupBy:
		return b.group(ctx, n, outer)
	case *plan.Sort:
		return b.sort(n, outer), nil
	case *plan.TopN:
		return b.top(ctx, n, outer)
	case *plan.Distinct:
		rows, err := b.children.Build(ctx, n.Child, outer)
		return distinct(n.Schema(ctx), rows), err
	case *plan.SetOp:
		return b.setOperation(ctx, n, outer)
	case *plan.Window:
		return window.Rows(b.children, n, outer), nil
	}
	return nil, nil
}

// filter compiles its condition only now, since planning reads the comparisons in it.
func (b *builder) filter(ctx *sql.Context, condition sql.Expression, child sql.Node, outer sql.Row) (sql.RowIter, error) {
	rows, err := b.children.Build(ctx, child, outer)
	if err != nil {
		return nil, err
	}
	return plan.NewFilterIter(exact.Compile(ctx, condition), rows), nil
}

// projected computes a select list. go-mysql-server's own would turn -0 into 0.
type projected struct {
	sql.RowIter
	exprs []sql.Expression
}

func (p *projected) Next(ctx *sql.Context) (sql.Row, error) {
	row, err := p.RowIter.Next(ctx)
	if err != nil {
		return nil, err
	}
	return tuple.Evaluate(ctx, make(sql.Row, 0, len(p.exprs)), p.exprs, row)
}
