package frontend

import (
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// checkFullGroupBy enforces ONLY_FULL_GROUP_BY: outside aggregates, a grouped query may read only columns that have one
// value throughout each group.
func (r *resolver) checkFullGroupBy(b *block) {
	if len(b.keys) == 0 {
		b.order = nil // The result is one row, so MySQL ignores ORDER BY without checking it.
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

// varyingColumns returns the columns of FROM that can differ among the rows of one group. It starts with all columns
// but the keys, and removes those that equalities and primary keys determine, until no more can be removed. In
//
//	SELECT c.name FROM o JOIN c ON c.id = o.customer GROUP BY o.customer
//
// the equality determines c.id, and that primary key then determines c.name. Under ROLLUP nothing is removed, because a
// subtotal has rows of many groups.
func (r *resolver) varyingColumns(b *block) plan.Set {
	varying := plan.SetOf(b.from.columns)
	for _, key := range b.keys {
		delete(varying, key.Column)
	}
	for before := -1; before != len(varying) && !b.rollup; {
		check(r.Env.Context.Err())
		before = len(varying)
		dropDetermined(varying, b.node)
	}
	return varying
}

// dropDetermined removes from varying the columns that are determined by the equalities and primary keys of a node and
// its inputs.
func dropDetermined(varying plan.Set, node plan.Node) {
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
		dropDetermined(varying, n.Input)
	case *plan.Join:
		// An outer join's condition determines nothing on a side whose rows are all kept.
		switch n.Kind {
		case plan.Inner:
			dropEqual(varying, varying, n.Conditions)
		case plan.Left:
			dropEqual(varying, plan.SetOf(n.Right.Columns()), n.Conditions)
		}
		dropDetermined(varying, n.Left)
		dropDetermined(varying, n.Right)
	}
}

// dropEqual removes from varying each column of the set constrained that a condition makes equal to a value that does
// not vary.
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
