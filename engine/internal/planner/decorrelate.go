package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// decorrelate turns each lateral join into plain ones, the outermost first, so that no subquery runs once for each row.
//
// Usually the right side reads the left side's columns only in conditions, which can be lifted out of it
// to become the join's conditions:
//
//	a SEMI JOIN (SELECT 1 FROM b WHERE b.k = a.k)   becomes   a SEMI JOIN b ON b.k = a.k
//
// Otherwise the right side is computed once for all the different values of the left side; see domain.
func (p *planner) decorrelate(node plan.Node) plan.Node {
	j, ok := node.(*plan.Join)
	if p.stopped() {
		return node
	}
	if !ok || !isLateral(j) {
		return plan.MapInputs(node, p.decorrelate)
	}
	left := p.decorrelate(j.Left)
	if expanded, ok := expandEach(j, left); ok {
		return withColumns(expanded, j.Columns())
	}
	outer := plan.SetOf(left.Columns())
	if joined, ok := p.joinAggregates(j, left, outer); ok {
		return withColumns(joined, j.Columns())
	}
	plain := *j
	if right, conditions, ok := lift(j.Right, outer); ok {
		plain.Left, plain.Right, plain.Conditions = left, p.decorrelate(right), slices.Concat(conditions, j.Conditions)
		return withColumns(&plain, j.Columns())
	}
	d := p.newDomain(left, plan.OuterReads(j.Right))
	right, values := d.evaluate(j.Right)
	plain.Left, plain.Right, plain.Conditions = d.left, p.decorrelate(right), slices.Concat(d.identical(values), j.Conditions)
	return withColumns(&plain, j.Columns())
}

// expandEach turns a lateral join with a table function, such as JSON_TABLE, into an Expand of the left side's rows.
func expandEach(j *plan.Join, left plan.Node) (plan.Node, bool) {
	switch right := j.Right.(type) {
	case *plan.Expand:
		if !isOneRow(right.Input) || j.Kind != plan.Inner && (j.Kind != plan.Left || len(j.Conditions) > 0) {
			return nil, false
		}
		expand := *right
		expand.Input, expand.Outer = left, j.Kind == plan.Left
		return filtered(&expand, j.Conditions...), true
	case *plan.Filter:
		return expandEach(&plan.Join{Kind: j.Kind, Right: right.Input, Conditions: slices.Concat(right.Conditions, j.Conditions)}, left)
	case *plan.Project:
		if j.Kind != plan.Inner && (!onlyColumns(right.Items) || len(j.Conditions) > 0 || slices.ContainsFunc(plan.Exprs(right), plan.SetOf(left.Columns()).Touches)) {
			return nil, false
		}
		if expanded, ok := expandEach(&plan.Join{Kind: j.Kind, Right: right.Input}, left); ok {
			return filtered(&plan.Project{Input: expanded, Items: append(plan.Pass(left.Columns()), right.Items...)}, j.Conditions...), true
		}
	}
	return nil, false
}

func readsAny(node plan.Node, outer plan.Set) bool {
	return slices.ContainsFunc(plan.OuterReads(node), func(c *expr.Column) bool { return outer[c] })
}

// joinAggregates decorrelates a right side that aggregates without GROUP BY, and so has exactly one row.
// It groups that side by the keys that are compared with the left side, and joins the groups.
func (p *planner) joinAggregates(j *plan.Join, left plan.Node, outer plan.Set) (plan.Node, bool) {
	if j.Kind > plan.Left || len(j.Conditions) > 0 {
		return nil, false
	}
	switch right := j.Right.(type) {
	case *plan.Project:
		joined, ok := p.joinAggregates(&plan.Join{Kind: j.Kind, Right: right.Input}, left, outer)
		return &plan.Project{Input: joined, Items: append(plan.Pass(left.Columns()), right.Items...)}, ok
	case *plan.Group:
		if len(right.Keys) > 0 || slices.ContainsFunc(plan.Exprs(right), func(e *expr.Expr) bool { return outer.Touches(e) || e.IsVolatile() }) {
			return nil, false
		}
		input, conditions, ok := lift(right.Input, outer)
		if !ok {
			return nil, false
		}
		group := *right
		group.Input = input
		grouped, conditions, ok := liftFromGroup(&group, conditions, outer)
		if !ok {
			return nil, false
		}
		return joinGroups(left, p.decorrelate(grouped), conditions, right), true
	}
	return nil, false
}

// joinGroups gives each left row the columns of the aggregation of. They come from the group that the
// conditions find. If there is none, they are the aggregates of no rows, such as 0 for COUNT.
func joinGroups(left, groups plan.Node, conditions []*expr.Expr, of *plan.Group) plan.Node {
	found := plan.Compute("found", expr.Bool(true))
	columns := groups.Columns()
	// The aggregation's own columns are made anew above the join.
	renamed := copies(columns)
	names := substitutionOf(renaming(renamed, columns))
	join := plan.MapExprs(&plan.Join{
		Kind: plan.Left, Left: left, Right: &plan.Project{Input: groups, Items: append(renaming(columns, renamed), found)}, Conditions: conditions,
	}, names.apply)
	items := plan.Pass(left.Columns())
	for i, empty := range of.OfNoRows() {
		column := of.Columns()[i]
		value := names[column]
		if empty.Op != expr.OpConstant || !empty.Value.IsNull() {
			value = expr.Case(column.Type, expr.IsNull(found.Column.Read()), empty, value)
		}
		items = append(items, plan.Item{Column: column, Expr: value})
	}
	return &plan.Project{Input: join, Items: items}
}
