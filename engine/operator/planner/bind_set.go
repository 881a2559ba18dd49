package planner

import (
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	exact "github.com/binlogsql/binlogsql/engine/operator/interim"
	"github.com/binlogsql/binlogsql/engine/operator/subquery"
)

func (b *binder) setOperation(n *plan.SetOp) (sql.Node, error) {
	sides, _, err := mapAll(n.Children(), func(side sql.Node) (sql.Node, error) {
		bound, err := b.input(side)
		return b.kept(bound, n), err
	})
	if err != nil {
		return nil, err
	}
	left, right := positional(b.ctx, sides[0]), positional(b.ctx, sides[1])
	for i := range left {
		if !left[i].Type(b.ctx).Equals(right[i].Type(b.ctx)) {
			unified := exact.Unify(b.ctx, left[i], right[i])
			left[i], right[i] = unified[0], unified[1]
		}
	}
	return n.WithChildren(b.ctx, converted(b.ctx, sides[0], left), converted(b.ctx, sides[1], right))
}

// converted projects a node's columns through conversions, if there are any, under the same names and ids.
func converted(ctx *sql.Context, n sql.Node, exprs []sql.Expression) sql.Node {
	changed := false
	for i, c := range columnsOf(ctx, n) {
		if field, ok := exprs[i].(*expression.GetField); !ok || !field.Type(ctx).Equals(c.Type) {
			exprs[i], changed = expression.NewAlias(ctx, c.Name, exprs[i]).WithId(c.id), true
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
	for _, c := range working.Columns {
		c.Nullable = true
	}
	step, err := b.within(&scope{working: working}, n.Right())
	if err != nil {
		return nil, err
	}
	stored := func(side sql.Node) sql.Node {
		exprs := positional(b.ctx, side)
		for i, c := range working.Columns {
			exprs[i] = exact.Cast(b.ctx, exprs[i], c.Type)
		}
		return converted(b.ctx, side, exprs)
	}
	if len(step.Schema(b.ctx)) != len(working.Columns) {
		return nil, sql.ErrColumnCountMismatch.New()
	}
	var result sql.Node = &subquery.Recursive{Seed: stored(b.kept(seed, n)), Step: stored(step), Working: working, Distinct: union.Distinct}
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
