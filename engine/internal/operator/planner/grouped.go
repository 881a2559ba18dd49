package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// FixedByKeys gives the columns of a node that are the same in all rows that agree in the keys.
// It follows equalities and primary keys, unless the groups are rolled up: a subtotal has
// rows of many groups.
func FixedByKeys(ctx *sql.Context, node sql.Node, keys []sql.Expression, rolledUp bool) sql.ColSet {
	d := dependencies{ctx: ctx, input: columnsOf(ctx, node)}
	for _, key := range keys {
		if field, ok := key.(*expression.GetField); ok {
			d.fixed.Add(field.Id())
		}
	}
	for known := -1; known < d.fixed.Len() && !rolledUp; {
		known = d.fixed.Len()
		d.follow(node)
	}
	return d.fixed
}

type dependencies struct {
	ctx   *sql.Context
	input columns
	fixed sql.ColSet
}

// varies is false for an expression of fixed columns and of an enclosing query's.
func (d *dependencies) varies(e sql.Expression) bool {
	return HasRandom(e) || slices.ContainsFunc(Reads(d.ctx, e), func(field *expression.GetField) bool {
		return d.input.find(field) >= 0 && !d.fixed.Contains(field.Id())
	})
}

// follow adds the columns that the equalities and primary keys in and below a node fix.
func (d *dependencies) follow(node sql.Node) {
	var condition sql.Expression
	constrained := d.input
	switch n := node.(type) {
	case *plan.Filter:
		condition = n.Expression
	case *plan.JoinNode:
		// An outer join's condition says nothing of the side that is kept whole.
		if condition = n.Filter; !isInner(n) {
			constrained = columnsOf(d.ctx, n.Right())
		}
	case *plan.ResolvedTable:
		d.followPrimaryKey(columnsOf(d.ctx, n))
		return
	default:
		return
	}
	for _, conjunct := range split(d.ctx, condition) {
		if _, ok := conjunct.(*expression.Equals); !ok {
			continue
		}
		operands := conjunct.Children()
		for i, operand := range operands {
			if field := convertedField(operand); field != nil && constrained.find(field) >= 0 && !d.varies(operands[1-i]) {
				d.fixed.Add(field.Id())
			}
		}
	}
	for _, child := range node.Children() {
		d.follow(child)
	}
}

func (d *dependencies) followPrimaryKey(table columns) {
	keyed := slices.ContainsFunc(table, func(c column) bool { return c.PrimaryKey })
	if keyed && !slices.ContainsFunc(table, func(c column) bool { return c.PrimaryKey && !d.fixed.Contains(c.id) }) {
		for _, c := range table {
			d.fixed.Add(c.id)
		}
	}
}
