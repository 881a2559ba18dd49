package planner

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
	"github.com/binlogsql/binlogsql/engine/internal/operator/subquery"
)

func (b *binder) join(n *plan.JoinNode) (sql.Node, error) {
	streamed, err := b.input(n.Left())
	if err != nil {
		return nil, err
	}
	built, err := b.input(n.Right())
	if err != nil {
		return nil, err
	}
	j := &join.Hash{
		Streamed: b.kept(streamed, n), Built: built.node,
		KeepStreamed: n.Op.IsLeftOuter() || n.Op.IsFullOuter(), KeepBuilt: n.Op.IsRightOuter() || n.Op.IsFullOuter(),
	}
	if built.invariant && len(b.scopes) > 0 {
		j.Shared = new(*join.Table)
	}
	left, right := columnsOf(b.ctx, j.Streamed), columnsOf(b.ctx, j.Built)
	j.Match, j.Residual, err = b.condition(n.Filter, sides(b.ctx, left, right), left, right, columnsOf(b.ctx, j))
	return j, err
}

// lookup binds a filter that reads enclosing rows, over a child that does not.
func (b *binder) lookup(n *plan.Filter, child sql.Node, own columns) (sql.Node, error) {
	sideOf := func(e sql.Expression) join.Side {
		switch {
		case HasRandom(e) || HasSubquery(e) || len(Reads(b.ctx, e)) == 0:
		case own.cover(b.ctx, e):
			return join.BuiltSide
		case !own.touch(b.ctx, e):
			return join.StreamedSide
		}
		return join.Mixed
	}
	match, residual, err := b.condition(n.Expression, sideOf, nil, own, own)
	if residual != nil && err == nil {
		residual = exact.Compile(b.ctx, residual)
	}
	return subquery.NewLookup(child, match, residual), err
}

// condition splits a condition, and binds each part to the columns it will be evaluated on.
func (b *binder) condition(e sql.Expression, sideOf func(sql.Expression) join.Side, streamed, built, joined columns) (_ join.Match, _ sql.Expression, err error) {
	bindTo := func(own columns, e sql.Expression) sql.Expression {
		bound, bindErr := (&site{binder: b, columns: own}).expression(e)
		err = cmp.Or(err, bindErr)
		return bound
	}
	match, residual := join.Split(split(b.ctx, e), sideOf)
	match = match.Map(func(p join.Pair) join.Pair {
		if p.Streamed, p.Built = bindTo(streamed, p.Streamed), bindTo(built, p.Built); err == nil {
			p.Streamed, p.Built = alike(b.ctx, p.Streamed, p.Built)
		}
		return p
	})
	bound := bindTo(joined, expression.JoinAnd(residual...))
	return match, bound, err
}

// alike gives two expressions one type. Integer columns are left bare: their
// keys agree whatever their widths, and a scan can read them without boxing.
func alike(ctx *sql.Context, a, b sql.Expression) (sql.Expression, sql.Expression) {
	x, y := convertedField(a), convertedField(b)
	if x != nil && y != nil && !slices.ContainsFunc([]sql.Expression{a, b, x, y}, func(e sql.Expression) bool {
		return !types.IsInteger(e.Type(ctx))
	}) {
		return x, y
	}
	return exact.Comparable(ctx, a, b)
}

func (b *binder) lateral(n *plan.JoinNode) (sql.Node, error) {
	left, err := b.input(n.Left())
	if err != nil {
		return nil, err
	}
	at := b.siteOver(left)
	inside, right, err := at.dependent(n.Right())
	if err != nil {
		return nil, err
	}
	if len(inside.outer) == 0 && !inside.volatile {
		right = subquery.NewLookup(right, join.Match{}, nil)
	}
	l := &subquery.Lateral{Left: b.kept(left, n), Right: right, Frame: inside.frame, KeepLeft: n.Op == plan.JoinTypeLateralLeft}
	if at.rows != nil {
		l.Left = at.rows
	}
	l.Condition, err = (&site{binder: b, columns: slices.Concat(at.columns, columnsOf(b.ctx, right))}).expression(n.Filter)
	return l, err
}
