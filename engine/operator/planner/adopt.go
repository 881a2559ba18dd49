package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/aggregate"
)

// adopt mends a query as the engine has built it, and checks its grouping.
func adopt(ctx *sql.Context, query sql.Node) (sql.Node, error) {
	query, err := adoptNode(ctx, query)
	if err != nil || !sql.LoadSqlMode(ctx).OnlyFullGroupBy() {
		return query, err
	}
	return query, checkGrouping(ctx, query)
}

func adoptNode(ctx *sql.Context, n sql.Node) (sql.Node, error) {
	if standIn, ok := n.(*retyped); ok {
		n = standIn.Node
	}
	_, isSet := n.(*plan.SetOp)
	sameQuery := followsGrouping(n)
	n, err := mapChildren(ctx, n, func(child sql.Node) (sql.Node, error) {
		if sameQuery {
			return adoptNode(ctx, child)
		}
		if isSet {
			child = withoutUnionCasts(child)
		}
		return adopt(ctx, child)
	})
	if err != nil {
		return nil, err
	}
	n, err = mapExpressions(ctx, n, func(e sql.Expression) (sql.Expression, error) {
		return aggregate.Adopt(ctx, reuseAlias(ctx, n, sortKey(ctx, n, e))), nil
	})
	if err != nil {
		return nil, err
	}
	if n, err = mapSubqueries(ctx, n, func(query sql.Node, _ bool) (sql.Node, error) { return adopt(ctx, query) }); err != nil || !sameQuery {
		return n, err
	}
	return mapChildren(ctx, n, func(child sql.Node) (sql.Node, error) {
		for _, e := range expressionsOf(n) {
			for _, field := range fieldsOf(ctx, e) {
				if child, err = passUp(ctx, child, field); err != nil {
					return nil, err
				}
			}
		}
		return child, nil
	})
}

// sortKey mends a key of a sort that the engine has moved above DISTINCT, where
// the key is a column and what it was computed from is gone.
func sortKey(ctx *sql.Context, n sql.Node, key sql.Expression) sql.Expression {
	if sort, ok := n.(*plan.Sort); ok {
		if distinct, ok := sort.Child.(*plan.Distinct); ok {
			if at := slices.IndexFunc(expressionsOf(distinct.Child), func(e sql.Expression) bool { return e.String() == key.String() }); at >= 0 {
				return columnsOf(ctx, distinct).field(at)
			}
		}
	}
	return key
}

// reuseAlias reads a subquery or a random value from the node below that has
// computed it for HAVING or ORDER BY. The engine would compute it again.
func reuseAlias(ctx *sql.Context, n sql.Node, e sql.Expression) sql.Expression {
	alias, ok := e.(*expression.Alias)
	if !ok || alias.Id() == 0 || !followsGrouping(n) || !contains(e, isSubquery) && !contains(e, isRandom) {
		return e
	}
	input := columnsOf(ctx, n.Children()...)
	at := slices.IndexFunc(input, func(c column) bool { return c.id == alias.Id() })
	if at < 0 {
		return e
	}
	return input.field(at)
}

// passUp makes a node yield a column that is read above it and is there below it.
// The engine forgets those that only a subquery reads.
func passUp(ctx *sql.Context, node sql.Node, field *expression.GetField) (sql.Node, error) {
	switch node.(type) {
	case *plan.Project, *plan.Having, *plan.Sort, *plan.Window, *plan.GroupBy:
	default:
		return node, nil
	}
	if columnsOf(ctx, node).find(field) >= 0 {
		return node, nil
	}
	child, err := passUp(ctx, node.Children()[0], field)
	if err != nil || columnsOf(ctx, child).find(field) < 0 {
		return node, err
	}
	switch n := node.(type) {
	case *plan.Project:
		return plan.NewProject(ctx, append(slices.Clip(n.Projections), field), child), nil
	case *plan.Window:
		return plan.NewWindow(append(slices.Clip(n.SelectExprs), field), child), nil
	case *plan.GroupBy:
		return plan.NewGroupBy(append(slices.Clip(n.SelectDeps), field), n.GroupByExprs, child), nil
	}
	return node.WithChildren(ctx, child)
}
