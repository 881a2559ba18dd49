package resolve

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/operator/planner"
)

// The grammar lacks WITH ROLLUP. RollupText takes its place before parsing: a last key of
// GROUP BY, of the same length, so that positions in the text stay right.
const (
	rollupKey  = "~rollup~"
	RollupText = ",`" + rollupKey + "`"
)

const codeGroupingNotKey = 3602

func (r *resolver) groupBy(s *scope, list ast.GroupBy) {
	b := s.block
	for _, e := range list {
		name, isName := bare(e).(*ast.ColName)
		if isName && name.Name.String() == rollupKey {
			b.rollup = true
			continue
		}
		var it *item
		if index, ok := position(e, len(b.items), s.clause); ok {
			it = b.items[index]
		} else if isName {
			it = b.groupedItem(name)
		}
		var key sql.Expression
		if it == nil {
			key = r.scalar(s, e)
		} else {
			key, b.keyItems[it] = it.expr, len(b.keys)
		}
		if r.readsAny(key, b.aggregates) || r.readsAny(key, b.windowCalls) {
			fail(mysql.ER_WRONG_GROUP_FIELD, "cannot group by %s, which has an aggregate or a window function", ast.String(e))
		}
		if it != nil && planner.HasRandom(key) { // It must have the value that the select list shows.
			computed, field := r.named(it.name, key)
			b.node, key, it.expr = r.extended(b.node, computed), field, field
		}
		b.keys = append(b.keys, key)
	}
}

// groupedItem finds the item that a name in GROUP BY means: there a column's name comes before an item's.
func (b *block) groupedItem(name *ast.ColName) *item {
	it := b.itemNamed(name, groupByClause)
	if it == nil || it.column != nil && name.Name.EqualString(it.column.Name()) {
		return it
	}
	if b.from.find(name.Qualifier, name.Name.String(), groupByClause) != nil {
		return nil
	}
	return it
}

// keyNamed finds a key that is just a column.
func (b *block) keyNamed(name *ast.ColName) (found *expression.GetField) {
	for _, key := range b.keys {
		field, ok := key.(*expression.GetField)
		if !ok || !name.Name.EqualString(field.Name()) || !belongsTo(field, name.Qualifier) {
			continue
		}
		if found != nil && found.Id() != field.Id() {
			fail(mysql.ER_NON_UNIQ_ERROR, "column %s in %s is ambiguous: GROUP BY has it twice", name.Name.String(), havingClause)
		}
		found = field
	}
	return found
}

// grouping is a call of GROUPING on one argument, and the column that will hold its result.
type grouping struct {
	argument sql.Expression
	field    *expression.GetField
}

func failGrouping() {
	fail(mysql.ER_INVALID_GROUP_FUNC_USE, "GROUPING() needs GROUP BY ... WITH ROLLUP")
}

// groupingCall has one bit for each argument, the last in the lowest place.
func (r *resolver) groupingCall(s *scope, call *ast.FuncExpr) sql.Expression {
	if !s.clause.followsGrouping() || s.inAggregate || len(call.Exprs) == 0 {
		failGrouping()
	}
	inside := *s
	inside.inAggregate = true
	var bits sql.Expression
	for _, argument := range r.arguments(&inside, "GROUPING", call.Exprs) {
		bit := r.newField("GROUPING("+argument.String()+")", types.Int64, false)
		s.block.groupings = append(s.block.groupings, grouping{argument, bit})
		if bits == nil {
			bits = bit
		} else {
			bits = r.apply("+", r.apply("*", bits, integer(2)), bit)
		}
	}
	return bits
}

// grouping makes the GROUP BY node, and changes the later clauses to read its columns. It
// yields the aggregates, the keys, and from each group's first row the other columns that are read.
func (r *resolver) grouping(b *block) sql.Node {
	var outputs []sql.Expression
	for _, call := range b.aggregates {
		outputs = append(outputs, call)
	}
	outputs = append(outputs, r.subtotalFlags(b)...)
	keyOutputs, keyFields := make([]sql.Expression, len(b.keys)), make([]sql.Expression, len(b.keys))
	for i := range b.keys {
		keyOutputs[i], keyFields[i] = r.keyColumn(b, i)
	}
	var readers []sql.Expression
	b.afterGrouping(func(e sql.Expression) sql.Expression {
		e = r.substitute(e, b.keys, keyFields)
		readers = append(readers, e)
		return e
	})
	for it, i := range b.keyItems {
		it.expr = keyFields[i]
		readers = append(readers, it.expr)
	}
	r.checkFullGroupBy(b)
	var wanted sql.ColSet
	for _, field := range planner.Reads(r.ctx, readers...) {
		wanted.Add(field.Id())
	}
	for _, e := range slices.Concat(keyOutputs, r.passedOn(b.node, readers...)) {
		if id := e.(sql.IdExpression).Id(); wanted.Contains(id) {
			wanted.Remove(id)
			outputs = append(outputs, e)
		}
	}
	return plan.NewGroupBy(outputs, b.keys, b.node)
}

// keyColumn returns what yields a key from the GROUP BY node, and what reads it. A key that is
// just a column keeps its id, so that subqueries too see the NULL that it has in a subtotal.
func (r *resolver) keyColumn(b *block, i int) (output sql.Expression, field *expression.GetField) {
	output = b.keys[i]
	field, isColumn := output.(*expression.GetField)
	if !isColumn {
		output, field = r.named(output.String(), output)
	}
	if b.rollup {
		output, field = aggregate.RollupKey(r.ctx, i, b.keys[i]).WithId(field.Id()), r.nullable(field)
	}
	return output, field
}

// subtotalFlags computes the calls of GROUPING. There is always one in a query WITH ROLLUP, which is how the node tells.
func (r *resolver) subtotalFlags(b *block) (flags []sql.Expression) {
	if !b.rollup && len(b.groupings) > 0 {
		failGrouping()
	}
	if b.rollup && len(b.groupings) == 0 {
		return []sql.Expression{aggregate.RollupGrouping(0)}
	}
	for _, g := range b.groupings {
		key := slices.IndexFunc(b.keys, func(key sql.Expression) bool { return r.same(key, g.argument) })
		if key < 0 {
			fail(codeGroupingNotKey, "%s in GROUPING() is not in GROUP BY", g.argument)
		}
		flags = append(flags, aggregate.RollupGrouping(key).WithId(g.field.Id()))
	}
	return flags
}

// afterGrouping changes each expression that is evaluated on groups, but for the items that are keys.
func (b *block) afterGrouping(change func(sql.Expression) sql.Expression) {
	for _, it := range b.items {
		if _, isKey := b.keyItems[it]; !isKey {
			it.expr = change(it.expr)
		}
	}
	for i, e := range b.computed {
		b.computed[i] = change(e)
	}
	if b.having != nil {
		b.having = change(b.having)
	}
	for i, call := range b.windowCalls {
		b.windowCalls[i] = change(call).(*aggregate.Call)
	}
	for i, key := range b.order {
		b.order[i].Expr = change(key.Expr)
	}
}

// checkFullGroupBy enforces ONLY_FULL_GROUP_BY: outside aggregates, a grouped query reads only
// columns that are the same throughout each group.
func (r *resolver) checkFullGroupBy(b *block) {
	if !sql.LoadSqlMode(r.ctx).OnlyFullGroupBy() {
		return
	}
	fixed := planner.FixedByKeys(r.ctx, b.node, b.keys, b.rollup)
	if len(b.keys) == 0 {
		b.order = nil // There is one row, and MySQL does not look.
	}
	b.afterGrouping(func(e sql.Expression) sql.Expression {
		for _, field := range planner.Reads(r.ctx, e) {
			switch {
			case !b.from.has(field) || fixed.Contains(field.Id()) || slices.Contains(b.anyValues, field):
			case len(b.keys) == 0:
				fail(mysql.ER_MIX_OF_GROUP_FUNC_AND_FIELDS, "%s stands beside an aggregate in a query without GROUP BY: group by it, "+
					"or put it in an aggregate or in ANY_VALUE (sql_mode has ONLY_FULL_GROUP_BY)", field)
			default:
				fail(mysql.ER_WRONG_FIELD_WITH_GROUP, "%s is not in GROUP BY, and can differ within a group: add it there, "+
					"or put it in an aggregate or in ANY_VALUE (sql_mode has ONLY_FULL_GROUP_BY)", field)
			}
		}
		return e
	})
}
