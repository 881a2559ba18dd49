package frontend

import (
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// checkFullGroupBy enforces ONLY_FULL_GROUP_BY: outside aggregates, a grouped query reads only
// columns that are the same throughout each group.
func (r *resolver) checkFullGroupBy(b *block) {
	if len(b.keys) == 0 {
		b.order = nil // There is one row, and MySQL does not look.
	}
	if !r.hasMode("ONLY_FULL_GROUP_BY") {
		return
	}
	varying := r.varyingColumns(b)
	b.afterGrouping(func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(part *expr.Expr) *expr.Expr {
			check(r.Env.Context.Err())
			switch {
			case b.anyValues[part] || slices.ContainsFunc(b.keys, func(key *expr.Expr) bool { return expr.Equal(key, part) }):
				return part
			case !varying[part.Column] || b.exempt[part.Column]:
			case len(b.keys) == 0:
				fail(mysql.ER_MIX_OF_GROUP_FUNC_AND_FIELDS, "%s stands beside an aggregate in a query without GROUP BY: group by it, "+
					"or put it in an aggregate or in ANY_VALUE (sql_mode has ONLY_FULL_GROUP_BY)", part)
			default:
				fail(mysql.ER_WRONG_FIELD_WITH_GROUP, "%s is not in GROUP BY, and can differ within a group: add it there, "+
					"or put it in an aggregate or in ANY_VALUE (sql_mode has ONLY_FULL_GROUP_BY)", part)
			}
			return nil
		})
	})
}

// varyingColumns gives the columns of FROM that can differ among rows that agree in the keys. It follows
// equalities and primary keys, unless the groups are rolled up: a subtotal has rows of many groups.
func (r *resolver) varyingColumns(b *block) plan.Set {
	varying := plan.SetOf(b.from.columns)
	for _, key := range b.keys {
		delete(varying, key.Column)
	}
	for before := -1; before != len(varying) && !b.rollup; {
		check(r.Env.Context.Err())
		before = len(varying)
		dropFixed(varying, b.node)
	}
	return varying
}

// dropFixed takes out of the set the columns that the equalities and primary keys in and below a node fix.
func dropFixed(varying plan.Set, node plan.Node) {
	switch n := node.(type) {
	case *plan.Scan:
		isKey := func(c *expr.Column) bool { return c.PrimaryKey }
		if slices.ContainsFunc(n.Output, isKey) && !slices.ContainsFunc(n.Output, func(c *expr.Column) bool { return isKey(c) && varying[c] }) {
			for _, c := range n.Output {
				delete(varying, c)
			}
		}
	case *plan.Filter:
		dropEqual(varying, varying, n.Conditions)
		dropFixed(varying, n.Input)
	case *plan.Join:
		// An outer join's condition says nothing of a side that is kept whole.
		switch n.Kind {
		case plan.Inner:
			dropEqual(varying, varying, n.Conditions)
		case plan.Left:
			dropEqual(varying, plan.SetOf(n.Right.Columns()), n.Conditions)
		}
		dropFixed(varying, n.Left)
		dropFixed(varying, n.Right)
	}
}

// dropEqual takes out of the set those of the constrained columns that a condition makes equal to something fixed.
func dropEqual(varying, constrained plan.Set, conditions []*expr.Expr) {
	for _, condition := range conditions {
		if condition.Name != "=" || len(condition.Args) != 2 {
			continue
		}
		for i, operand := range condition.Args {
			other := condition.Args[1-i]
			for operand.Op == expr.OpCall && operand.Name == "" { // an implicit conversion
				operand = operand.Args[0]
			}
			if column := operand.Column; constrained[column] && !other.IsVolatile() && !varying.Touches(other) {
				delete(varying, column)
			}
		}
	}
}
