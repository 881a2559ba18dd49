package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
)

// conjuncts are conditions that must all hold.
type conjuncts []sql.Expression

func split(ctx *sql.Context, condition sql.Expression) conjuncts {
	return slices.DeleteFunc(expression.SplitConjunction(ctx, condition), func(e sql.Expression) bool {
		literal, ok := e.(*expression.Literal)
		return ok && literal.Value() == true
	})
}

// take removes and returns the conjuncts that pass a test.
func (cs *conjuncts) take(test func(sql.Expression) bool) (taken conjuncts) {
	var left conjuncts
	for _, c := range *cs {
		if test(c) {
			taken = append(taken, c)
		} else {
			left = append(left, c)
		}
	}
	*cs = left
	return taken
}

// takeFor removes and returns the conjuncts that can be tested on the nodes' rows alone.
func (cs *conjuncts) takeFor(ctx *sql.Context, nodes ...sql.Node) conjuncts {
	if len(*cs) == 0 {
		return nil
	}
	own := columnsOf(ctx, nodes...)
	return cs.take(func(e sql.Expression) bool { return own.cover(ctx, e) && !HasRandom(e) })
}

// over puts the conjuncts above a node. Those with subqueries get a filter of
// their own, on top, so that they see fewer rows and a table can take the others.
func (cs conjuncts) over(ctx *sql.Context, n sql.Node) sql.Node {
	costly := cs.take(func(e sql.Expression) bool { return HasSubquery(e) })
	for _, list := range []conjuncts{cs, costly} {
		if len(list) > 0 {
			n = plan.NewFilter(ctx, expression.JoinAnd(list...), n)
		}
	}
	return n
}

// placeFilters moves the filters in and above a node as far down as they can go.
// One that reads an enclosing query stays up, so that what is below it can be read once.
func placeFilters(ctx *sql.Context, n sql.Node, above conjuncts) (sql.Node, error) {
	n, err := placeInSubqueries(ctx, n)
	if err != nil {
		return nil, err
	}
	if filter, ok := n.(*plan.Filter); ok {
		return placeFilters(ctx, filter.Child, append(split(ctx, filter.Expression), above...))
	}
	movable := above.takeFor(ctx, n)
	if j, ok := n.(*plan.JoinNode); ok {
		if n, movable, err = arrangeJoin(ctx, j, movable); err != nil {
			return nil, err
		}
		return append(above, movable...).over(ctx, n), nil
	}
	var below []conjuncts
	if movable, below, err = sink(ctx, n, movable); err != nil {
		return nil, err
	}
	n, err = mapChildren(ctx, n, func(child sql.Node) (sql.Node, error) {
		mine := below[0]
		below = below[1:]
		return placeFilters(ctx, child, mine)
	})
	if err != nil {
		return nil, err
	}
	return above.over(ctx, movable.over(ctx, n)), nil
}

func placeInSubqueries(ctx *sql.Context, n sql.Node) (sql.Node, error) {
	return mapSubqueries(ctx, n, func(query sql.Node, _ bool) (sql.Node, error) { return placeFilters(ctx, query, nil) })
}

// sink rewrites for each child the conjuncts that can go below a node, and returns the others.
func sink(ctx *sql.Context, n sql.Node, cs conjuncts) (stay conjuncts, below []conjuncts, _ error) {
	children := n.Children()
	below = make([]conjuncts, len(children))
	if len(cs) == 0 || !transparent(n) {
		return cs, below, nil
	}
	own := columnsOf(ctx, n)
	for _, c := range cs {
		var versions conjuncts
		for _, child := range children {
			passes := !HasSubquery(c)
			version, err := Replace(ctx, c, func(e sql.Expression) (sql.Expression, error) {
				field, ok := e.(*expression.GetField)
				if !ok {
					return nil, nil
				}
				source := origin(ctx, n, child, own.find(field))
				if source == nil || !HasType(ctx, source, field.Type(ctx)) {
					passes, source = false, field
				}
				return source, nil
			})
			if err != nil {
				return nil, nil, err
			}
			if passes {
				versions = append(versions, version)
			}
		}
		if len(versions) < len(children) {
			stay = append(stay, c)
			continue
		}
		for i := range below {
			below[i] = append(below[i], versions[i])
		}
	}
	return stay, below, nil
}

// transparent tells whether dropping rows below a node can do what dropping them above it does.
func transparent(node sql.Node) bool {
	switch n := node.(type) {
	case *plan.Project, *plan.Sort, *plan.Distinct, *plan.Having, *plan.SetOp, *plan.SubqueryAlias:
		return true
	case *plan.GroupBy:
		return len(n.GroupByExprs) > 0 && !aggregate.RollsUp(n)
	}
	return false
}

// origin gives an expression over a child for one of a node's columns, or nil.
func origin(ctx *sql.Context, n, child sql.Node, column int) sql.Expression {
	projector, ok := n.(sql.Projector)
	if !ok {
		theirs := columnsOf(ctx, child)
		if field := theirs.field(column); theirs.find(field) == column {
			return field
		}
		return nil
	}
	e := unaliased(projector.ProjectedExprs()[column])
	if HasSubquery(e) || HasRandom(e) {
		return nil
	}
	if grouping, ok := n.(*plan.GroupBy); ok && !slices.ContainsFunc(grouping.GroupByExprs, func(key sql.Expression) bool {
		return sameColumn(key, e)
	}) {
		return nil
	}
	return e
}

func sameColumn(a, b sql.Expression) bool {
	x, isColumn := a.(*expression.GetField)
	y, isColumnToo := b.(*expression.GetField)
	return isColumn && isColumnToo && x.Id() == y.Id()
}
