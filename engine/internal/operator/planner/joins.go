package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
)

// arrangeJoin places filters in a join, and puts the side to be streamed on the
// left. It returns the conjuncts that must be tested above the join.
func arrangeJoin(ctx *sql.Context, j *plan.JoinNode, where conjuncts) (_ sql.Node, above conjuncts, err error) {
	left, right, op, on := j.Left(), j.Right(), j.Op, split(ctx, j.Filter)
	if op == plan.JoinTypeLeftOuter && rejectsPadding(columnsOf(ctx, right), where) {
		j = plan.NewJoin(ctx, left, right, plan.JoinTypeInner, j.Filter)
	}
	if isInner(j) {
		return arrangeInner(ctx, j, where)
	}
	var forLeft, forRight conjuncts
	if op == plan.JoinTypeLeftOuter || op.IsLateral() {
		forLeft, forRight = where.takeFor(ctx, left), on.takeFor(ctx, right)
	}
	if left, err = placeFilters(ctx, left, forLeft); err != nil {
		return nil, nil, err
	}
	if right, err = placeFilters(ctx, right, forRight); err != nil {
		return nil, nil, err
	}
	if op == plan.JoinTypeLeftOuter && weight(ctx, right) > weight(ctx, left) {
		left, right, op = right, left, plan.JoinTypeRightOuter
	}
	return plan.NewJoin(ctx, left, right, op, expression.JoinAnd(on...)), where, nil
}

func isInner(n sql.Node) bool {
	j, ok := n.(*plan.JoinNode)
	return ok && (j.Op == plan.JoinTypeInner || j.Op == plan.JoinTypeCross)
}

// rejectsPadding tells whether a conjunct fails when these columns are all
// NULL, which makes an outer join an inner one.
func rejectsPadding(padded columns, where conjuncts) bool {
	return slices.ContainsFunc(where, func(e sql.Expression) bool {
		switch e.(type) {
		case *expression.Equals, *expression.LessThan, *expression.LessThanOrEqual, *expression.GreaterThan, *expression.GreaterThanOrEqual:
			return slices.ContainsFunc(e.Children(), func(operand sql.Expression) bool {
				field := convertedField(operand)
				return field != nil && padded.find(field) >= 0
			})
		}
		return false
	})
}

// flatten lists the relations and conditions of a tree of inner joins.
func flatten(ctx *sql.Context, j *plan.JoinNode) (relations []sql.Node, on conjuncts, _ error) {
	on = split(ctx, j.Filter)
	for _, side := range j.Children() {
		if !isInner(side) {
			relations = append(relations, side)
			continue
		}
		side, err := placeInSubqueries(ctx, side)
		if err != nil {
			return nil, nil, err
		}
		more, moreOn, err := flatten(ctx, side.(*plan.JoinNode))
		if err != nil {
			return nil, nil, err
		}
		relations, on = append(relations, more...), append(on, moreOn...)
	}
	return relations, on, nil
}

// arrangeInner streams the heaviest relation through a table of each of the others.
func arrangeInner(ctx *sql.Context, j *plan.JoinNode, where conjuncts) (_ sql.Node, above conjuncts, _ error) {
	relations, conditions, err := flatten(ctx, j)
	if err != nil {
		return nil, nil, err
	}
	conditions = append(conditions, where...)
	for i, relation := range relations {
		if relations[i], err = placeFilters(ctx, relation, conditions.takeFor(ctx, relation)); err != nil {
			return nil, nil, err
		}
	}
	joined := takeBest(&relations, func(n sql.Node) float64 { return weight(ctx, n) })
	for len(relations) > 0 {
		next := takeBest(&relations, func(n sql.Node) float64 { return linkage(ctx, joined, n, conditions) })
		joined = plan.NewJoin(ctx, joined, next, plan.JoinTypeInner, expression.JoinAnd(conditions.takeFor(ctx, joined, next)...))
	}
	return joined, conditions, nil
}

// takeBest removes and returns the first of the relations that score highest.
func takeBest(relations *[]sql.Node, score func(sql.Node) float64) sql.Node {
	scores := make([]float64, len(*relations))
	for i, relation := range *relations {
		scores[i] = score(relation)
	}
	at := slices.Index(scores, slices.Max(scores))
	best := (*relations)[at]
	*relations = slices.Delete(*relations, at, at+1)
	return best
}

// linkage scores a relation as the next to join: a key beats any other condition, which beats none.
func linkage(ctx *sql.Context, joined, next sql.Node, conditions conjuncts) float64 {
	match, residual := join.Split(conditions.takeFor(ctx, joined, next), sides(ctx, columnsOf(ctx, joined), columnsOf(ctx, next)))
	return float64(2*min(len(match.Keys), 1) + min(len(residual), 1))
}

// sides tells which side of a join an expression reads.
func sides(ctx *sql.Context, streamed, built columns) func(sql.Expression) join.Side {
	return func(e sql.Expression) join.Side {
		switch {
		case HasRandom(e):
		case streamed.touch(ctx, e) && streamed.cover(ctx, e):
			return join.StreamedSide
		case built.touch(ctx, e) && built.cover(ctx, e):
			return join.BuiltSide
		}
		return join.Mixed
	}
}
