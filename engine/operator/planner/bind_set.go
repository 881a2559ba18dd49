package planner

import (
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/exact"
	"github.com/binlogsql/binlogsql/engine/operator/subquery"
	"github.com/binlogsql/binlogsql/engine/operator/tuple"
)

func (b *binder) setOperation(n *plan.SetOp) (sql.Node, error) {
	left, err := b.input(n.Left())
	if err != nil {
		return nil, err
	}
	right, err := b.input(n.Right())
	if err != nil {
		return nil, err
	}
	to := tuple.Types(b.ctx, unified(b.ctx, left.node, right.node))
	return n.WithChildren(b.ctx, converted(b.ctx, b.kept(left, n), to), converted(b.ctx, b.kept(right, n), to))
}

// converted gives a node's columns these types, under the same names and ids.
func converted(ctx *sql.Context, n sql.Node, to []sql.Type) sql.Node {
	exprs, changed := positional(ctx, n), false
	for i, c := range columnsOf(ctx, n) {
		if !hasType(ctx, exprs[i], to[i]) {
			exprs[i], changed = expression.NewAlias(ctx, c.Name, exact.Cast(ctx, exprs[i], to[i])).WithId(c.id), true
		}
	}
	if !changed {
		return n
	}
	return plan.NewProject(ctx, exprs, n)
}

func (b *binder) recursive(n *plan.RecursiveCte) (sql.Node, error) {
	union := n.Union()
	if len(union.SortConditions) > 0 {
		return nil, errors.New("a recursive common table expression cannot have ORDER BY: sort in the query that reads it")
	}
	seed, err := b.input(n.Left())
	if err != nil {
		return nil, err
	}
	working := &subquery.Working{Columns: n.Schema(b.ctx).Copy()}
	var to []sql.Type
	for _, c := range working.Columns {
		c.Nullable, to = true, append(to, c.Type)
	}
	step, err := b.within(&scope{working: working}, n.Right())
	if err != nil {
		return nil, err
	}
	if len(step.Schema(b.ctx)) != len(working.Columns) {
		return nil, sql.ErrColumnCountMismatch.New()
	}
	var result sql.Node = &subquery.Recursive{
		Seed: converted(b.ctx, b.kept(seed, n), to), Step: converted(b.ctx, step, to), Working: working, Distinct: union.Distinct,
	}
	if union.Limit != nil {
		result = plan.NewLimit(union.Limit, result)
	}
	return result, nil
}

func (b *binder) working(n *plan.RecursiveTable) (sql.Node, error) {
	for depth, around := range slices.Backward(b.scopes) {
		if around.working != nil {
			b.reach = min(b.reach, depth)
			// The alias keeps the ids by which the step refers to the columns.
			return plan.NewTableAlias(n.Name(), around.working).WithColumns(n.Columns()), nil
		}
		around.volatile = true
	}
	return nil, sql.ErrTableNotFound.New(n.Name())
}
