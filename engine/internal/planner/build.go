package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// withColumns returns a node that gives just these of its input's columns, in this order.
func withColumns(node plan.Node, columns []*expr.Column) plan.Node {
	if slices.Equal(node.Columns(), columns) {
		return node
	}
	return projected(node, plan.Pass(columns))
}

// projected returns a Project of the input. If the input is a Project too, it merges the two, unless that
// would compute an expression more than once.
func projected(input plan.Node, items []plan.Item) plan.Node {
	below, ok := input.(*plan.Project)
	if !ok || !onlyColumns(below.Items) && (!onlyColumns(items) || len(expr.Reads(plan.ExprsOf(items)...)) < len(items)) {
		return &plan.Project{Input: input, Items: items}
	}
	return plan.MapExprs(&plan.Project{Input: below.Input, Items: items}, substitutionOf(below.Items).apply)
}

func onlyColumns(items []plan.Item) bool {
	return !slices.ContainsFunc(items, func(item plan.Item) bool { return item.Expr.Op != expr.OpColumn })
}

func filtered(input plan.Node, conditions ...*expr.Expr) plan.Node {
	if len(conditions) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Conditions: conditions}
}

// copies returns new columns with the names and types of the given ones.
func copies(columns []*expr.Column) []*expr.Column {
	fresh := make([]*expr.Column, len(columns))
	for i, c := range columns {
		fresh[i] = new(*c)
	}
	return fresh
}

// renaming returns items that give each column of from as the corresponding column of to.
func renaming(from, to []*expr.Column) []plan.Item {
	items := make([]plan.Item, len(from))
	for i := range from {
		items[i] = plan.Item{Column: to[i], Expr: from[i].Read()}
	}
	return items
}

// substitution replaces columns by expressions.
type substitution map[*expr.Column]*expr.Expr

func substitutionOf(items []plan.Item) substitution {
	s := make(substitution, len(items))
	for _, item := range items {
		s[item.Column] = item.Expr
	}
	return s
}

func (s substitution) apply(e *expr.Expr) *expr.Expr {
	return e.Replace(func(part *expr.Expr) *expr.Expr { return s[part.Column] })
}

// mapAllExprs changes each expression in and below a node.
func mapAllExprs(node plan.Node, change func(*expr.Expr) *expr.Expr) plan.Node {
	return plan.MapExprs(plan.MapInputs(node, func(input plan.Node) plan.Node { return mapAllExprs(input, change) }), change)
}

// extract removes from a list the conditions that pass a test, and returns them. It does not write to
// the list's array, which other nodes may share.
func extract(conditions *[]*expr.Expr, test func(*expr.Expr) bool) (taken []*expr.Expr) {
	var left []*expr.Expr
	for _, c := range *conditions {
		if test(c) {
			taken = append(taken, c)
		} else {
			left = append(left, c)
		}
	}
	*conditions = left
	return taken
}

// conjuncts splits conditions at their ANDs, and drops those that are always true.
func conjuncts(conditions []*expr.Expr) (all []*expr.Expr) {
	for _, condition := range conditions {
		all = append(all, expr.Conjuncts(condition)...)
	}
	return slices.DeleteFunc(all, func(e *expr.Expr) bool { return e.Op == expr.OpConstant && !e.Value.IsNull() && e.Value.Word != 0 })
}

func isLateral(j *plan.Join) bool {
	left := plan.SetOf(j.Left.Columns())
	return slices.ContainsFunc(plan.OuterReads(j.Right), func(c *expr.Column) bool { return left[c] })
}
