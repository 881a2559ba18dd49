package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// lower rewrites the nodes and the subqueries that the executor has no operator for.
func (p *planner) lower(node plan.Node) plan.Node {
	if p.stopped() {
		return node
	}
	switch n := node.(type) {
	case *plan.Rollup:
		return p.lower(rollUp(n))
	case *plan.Intersect:
		return p.lower(intersect(n))
	case *plan.Values:
		if slices.ContainsFunc(plan.Exprs(n), func(e *expr.Expr) bool { return e.HasSubquery() || len(expr.Reads(e)) > 0 }) {
			return p.lower(unionOfRows(n))
		}
	case *plan.Shared:
		if p.adopted[n.Spool] == nil {
			own := &plan.Spool{Input: p.lower(n.Spool.Input)}
			p.adopted[n.Spool], p.spools = own, append(p.spools, own)
		}
		return &plan.Shared{Spool: p.adopted[n.Spool], Output: n.Output}
	case *plan.Limit:
		if later, ok := subqueriesAfter(n); ok {
			return p.lower(later)
		}
	}
	return p.joinSubqueries(plan.MapInputs(node, p.lower))
}

// rollUp joins the input with the numbers 0 to len(n.Keys), and groups once. The number says how many
// leading keys count in that copy of a row; the other keys are NULL, which gives the subtotals.
func rollUp(n *plan.Rollup) plan.Node {
	levels := &plan.Values{Output: []*expr.Column{{Name: "keys kept", Type: sqltype.Int64}}}
	for kept := range len(n.Keys) + 1 {
		levels.Rows = append(levels.Rows, []*expr.Expr{expr.Integer(int64(kept))})
	}
	kept := levels.Output[0].Read()
	group := &plan.Group{Keys: []*expr.Expr{kept}, Aggregates: n.Aggregates}
	var keys []plan.Item
	var order []expr.SortKey
	for i, key := range n.Keys {
		keys = append(keys, plan.Compute(key.Column.Name, key.Expr))
		shown := expr.Case(key.Expr.Type, expr.Compare(">", kept, expr.Integer(int64(i))), keys[i].Column.Read(), expr.Null(key.Expr.Type))
		group.Keys, group.Firsts = append(group.Keys, shown), append(group.Firsts, plan.Item{Column: key.Column, Expr: shown})
		order = append(order, expr.SortKey{Expr: expr.Compare("<=", n.Kept.Read(), expr.Integer(int64(i)))}, expr.SortKey{Expr: key.Column.Read()})
	}
	group.Firsts = append(append(group.Firsts, n.Firsts...), plan.Item{Column: n.Kept, Expr: kept})
	group.Input = &plan.Join{Left: plan.Extend(n.Input, keys...), Right: levels}
	return &plan.Sort{Input: group, Keys: order}
}

// intersect groups the rows of both sides together. INTERSECT keeps the groups that have rows of both
// sides, and EXCEPT those that have rows of only the left. With ALL, equal rows are first numbered on each
// side, so that the nth copy on the left pairs with the nth copy on the right.
func intersect(n *plan.Intersect) plan.Node {
	both := &plan.Union{Output: copies(n.Output)}
	for side, input := range []plan.Node{n.Left, n.Right} {
		if n.All {
			input, _ = numbered(input, plan.Read(input.Columns()), nil)
		}
		both.Inputs = append(both.Inputs, plan.Extend(input, plan.Compute("side", expr.Integer(int64(side)))))
	}
	both.Output = append(both.Output, copies(both.Inputs[0].Columns()[len(n.Output):])...)
	keys, side := both.Output[:len(both.Output)-1], both.Output[len(both.Output)-1].Read()
	first, last := aggregated("first side", aggregate.Min(side)), aggregated("last side", aggregate.Max(side))
	group := &plan.Group{Input: both, Keys: plan.Read(keys), Firsts: renaming(keys[:len(n.Output)], n.Output), Aggregates: []plan.Aggregate{first, last}}
	kept := expr.Compare("<", first.Column.Read(), last.Column.Read())
	if n.Except {
		kept = expr.Compare("=", last.Column.Read(), expr.Integer(0))
	}
	return withColumns(filtered(group, kept), n.Output)
}

func aggregated(name string, call *aggregate.Call) plan.Aggregate {
	return plan.Aggregate{Column: &expr.Column{Name: name, Type: call.Type, Nullable: call.Nullable}, Call: call}
}

// numbered adds ROW_NUMBER() to a node's columns.
func numbered(input plan.Node, partition []*expr.Expr, order []expr.SortKey) (_ plan.Node, number *expr.Expr) {
	call := window.RowNumber()
	column := &expr.Column{Name: "row number", Type: call.Type}
	return &plan.Window{Input: input, Partition: partition, Order: order, Calls: []plan.WindowCall{{Column: column, Call: call}}}, column.Read()
}

// unionOfRows makes a query of each row of VALUES, so that it can have subqueries and read enclosing rows.
func unionOfRows(n *plan.Values) plan.Node {
	union := &plan.Union{Output: n.Output}
	for _, row := range n.Rows {
		project := &plan.Project{Input: plan.OneRow()}
		for i, e := range row {
			project.Items = append(project.Items, plan.Compute(n.Output[i].Name, e))
		}
		union.Inputs = append(union.Inputs, project)
	}
	return union
}

// subqueriesAfter moves the subqueries of a select list after its ORDER BY and LIMIT, so that they are computed for only a few rows.
func subqueriesAfter(limit *plan.Limit) (plan.Node, bool) {
	input := limit.Input
	var order []expr.SortKey
	sortedBy := plan.Set{}
	if sort, ok := input.(*plan.Sort); ok {
		input, order, sortedBy = sort.Input, sort.Keys, plan.SetOf(expr.Reads(plan.Exprs(sort)...))
		if slices.ContainsFunc(plan.Exprs(sort), (*expr.Expr).IsVolatile) {
			return nil, false
		}
	}
	project, ok := input.(*plan.Project)
	if !ok {
		return nil, false
	}
	var early, late []plan.Item
	for _, item := range project.Items {
		if item.Expr.Contains(needsJoin) && !sortedBy[item.Column] {
			late = append(late, item)
		} else {
			early = append(early, item)
		}
	}
	if late == nil {
		return nil, false
	}
	read := plan.SetOf(project.Input.Columns()).Within(expr.Reads(plan.ExprsOf(late)...))
	early = append(early, plan.Pass(plan.SetOf(plan.ColumnsOf(early)).Without(read))...)
	first := *limit
	if first.Input = (&plan.Project{Input: project.Input, Items: early}); order != nil {
		first.Input = &plan.Sort{Input: first.Input, Keys: order}
	}
	// A join may change the order of the rows, so they are numbered.
	rows, number := numbered(&first, nil, nil)
	return withColumns(&plan.Sort{Input: plan.Extend(rows, late...), Keys: []expr.SortKey{{Expr: number}}}, limit.Columns()), true
}
