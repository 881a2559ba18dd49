// Package pushdown runs the part of a plan that lies just above a log table
// inside the scan's workers: filters, projections, the probing side of hash
// joins, GROUP BY and the first cut of ORDER BY … LIMIT.
//
// It evaluates the plan's own expressions, only less often. One whose columns
// are constant for a stream, or an event, is evaluated once for it; any other
// is remembered by the bytes that it was computed from. A GROUP BY that needs
// nothing finer than a stream is answered from the summaries.
package pushdown

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/iters"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
)

// Install takes over the nodes that can be pushed down. Call it after all other
// hooks are installed.
func Install(a *analyzer.Analyzer) {
	a.ExecBuilder.PriorityBuilder = &builder{a.ExecBuilder, a.ExecBuilder.PriorityBuilder}
}

type builder struct {
	all, others sql.NodeExecBuilder
}

func (b *builder) Build(ctx *sql.Context, node sql.Node, row sql.Row) (sql.RowIter, error) {
	if len(row) == 0 {
		pushed, err := push(ctx, node)
		if err != nil {
			return nil, err
		}
		if pushed != nil {
			return b.all.Build(ctx, pushed, nil)
		}
	}
	return b.others.Build(ctx, node, row)
}

// Explain returns the plan as it will run, with each parallel scan as one node.
func Explain(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	if pushed, err := push(ctx, node); err != nil {
		return nil, err
	} else if pushed != nil {
		node = pushed
	}
	if s, ok := node.(*scanNode); ok {
		return s.explained(ctx)
	}
	children := append([]sql.Node(nil), node.Children()...)
	for i := range children {
		var err error
		if children[i], err = Explain(ctx, children[i]); err != nil {
			return nil, err
		}
	}
	if len(children) == 0 {
		return node, nil
	}
	return node.WithChildren(ctx, children...)
}

// push returns a plan that gives node's rows with a parallel scan at or just
// below its top, or nil.
func push(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	if c := chainOf(ctx, node); c != nil {
		return &scanNode{chain: c, schema: node.Schema(ctx)}, nil
	}
	switch n := node.(type) {
	case *plan.GroupBy:
		return pushGrouping(ctx, n)
	case *plan.TopN:
		return pushLeaders(ctx, n)
	case *plan.Filter:
		return pushSomeConditions(ctx, n), nil
	}
	return nil, nil
}

func pushGrouping(ctx *sql.Context, n *plan.GroupBy) (sql.Node, error) {
	c := chainOf(ctx, n.Child)
	if c == nil {
		return nil, nil
	}
	selected, selectedOK := c.rewrite(ctx, n.SelectDeps...)
	keys, keysOK := c.rewrite(ctx, n.GroupByExprs...)
	if !selectedOK || !keysOK {
		return nil, nil
	}
	grouping, err := aggregate.NewPlan(ctx, plan.NewGroupBy(selected, keys, n.Child))
	if err != nil || !grouping.Mergeable() {
		return nil, err
	}
	// Aggregates add conversions to their arguments.
	for _, f := range grouping.Aggregates {
		for i, arg := range f.Args {
			f.Args[i] = c.readDouble(ctx, arg)
		}
	}
	c.outputs = selected
	return &scanNode{chain: c, schema: n.Schema(ctx), grouping: grouping}, nil
}

func pushLeaders(ctx *sql.Context, n *plan.TopN) (sql.Node, error) {
	c := chainOf(ctx, n.Child)
	if c == nil || n.CalcFoundRows {
		return nil, nil
	}
	count, err := iters.GetInt64Value(ctx, n.Limit)
	if err != nil {
		return nil, err
	}
	keys, ok := c.rewrite(ctx, n.SortConditions.ToExpressions()...)
	if !ok || count < 1 || count > mostLeaders {
		return nil, nil
	}
	return n.WithChildren(ctx, &scanNode{chain: c, schema: n.Child.Schema(ctx), leading: &leading{keys, n.SortConditions, int(count)}})
}

// pushSomeConditions splits a filter of which only some conditions can be pushed down.
func pushSomeConditions(ctx *sql.Context, n *plan.Filter) sql.Node {
	var pushed, kept []sql.Expression
	for _, condition := range expression.SplitConjunction(ctx, n.Expression) {
		if transform.InspectExpr(ctx, condition, unpushable) {
			kept = append(kept, condition)
		} else {
			pushed = append(pushed, condition)
		}
	}
	if len(pushed) == 0 || len(kept) == 0 || chainOf(ctx, n.Child) == nil {
		return nil
	}
	return &plan.Filter{
		Expression: expression.JoinAnd(kept...),
		UnaryNode:  plan.UnaryNode{Child: &plan.Filter{Expression: expression.JoinAnd(pushed...), UnaryNode: n.UnaryNode}},
	}
}
