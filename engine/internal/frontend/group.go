package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const codeGroupingNotKey = 3602

// takeRollup notes whether a GROUP BY list ends in WITH ROLLUP, and returns the list without it. Under ROLLUP it marks
// all columns nullable, because any of them may be a key, which is NULL in a subtotal.
func (b *block) takeRollup(list ast.GroupBy) ast.GroupBy {
	if len(list) == 0 {
		return nil
	}
	tag, _ := tagOf(list[len(list)-1])
	if b.rollup = tag == tagRollup; !b.rollup {
		return list
	}
	makeNullable(b.from.columns)
	return list[:len(list)-1]
}

func (r *resolver) groupBy(s *scope, list ast.GroupBy) {
	b := s.block
	for _, e := range list {
		var it *item
		if index, ok := ordinal(e, len(b.items), s.clause); ok {
			it = b.items[index]
		} else if name, ok := bare(e).(*ast.ColName); ok {
			it = b.groupedItem(name)
		}
		var key *expr.Expr
		if it == nil {
			key = r.scalar(s, e)
		} else {
			key, b.keyItems[it] = it.expr, len(b.keys)
		}
		if b.aggregated.Touches(key) || b.afterHaving.Touches(key) || plan.SetOf(plan.ColumnsOf(b.groupings)).Touches(key) {
			fail(mysql.ER_WRONG_GROUP_FIELD, "cannot group by %s, which has an aggregate, a window function or a :=", key)
		}
		if it != nil && key.IsVolatile() { // It is computed once, so that the key and the select list have the same random value.
			computed := plan.Compute(it.name, key)
			b.node, key = plan.Extend(b.node, computed), computed.Column.Read()
			it.expr = key
		}
		b.keys = append(b.keys, key)
	}
}

// groupedItem returns the item of the select list that a name in GROUP BY means, or nil. In GROUP BY, a column of FROM
// takes precedence over an alias.
func (b *block) groupedItem(name *ast.ColName) *item {
	it := b.itemNamed(name, groupByClause)
	if it == nil || it.column != nil && name.Name.EqualString(it.column.Name) {
		return it
	}
	if b.from.find(name.Qualifier, name.Name.String(), groupByClause) != nil {
		return nil
	}
	return it
}

// keyNamed returns the column that a name means, if that column is itself a key of GROUP BY.
func (b *block) keyNamed(name *ast.ColName) (found *expr.Column) {
	for _, key := range b.keys {
		if key.Column == nil || !strings.EqualFold(name.Name.String(), key.Column.Name) || !belongsTo(key.Column, name.Qualifier) {
			continue
		}
		if found != nil && found != key.Column {
			fail(mysql.ER_NON_UNIQ_ERROR, "column %s in %s is ambiguous: GROUP BY has it twice", name.Name.String(), havingClause)
		}
		found = key.Column
	}
	return found
}

func failGrouping() {
	fail(mysql.ER_INVALID_GROUP_FUNC_USE, "GROUPING() needs GROUP BY ... WITH ROLLUP")
}

// groupingCall lowers GROUPING(a, b, …), whose value has one bit for each argument, with the last argument in the
// lowest bit. The bits are columns that subtotalFlags defines later.
func (r *resolver) groupingCall(s *scope, call *ast.FuncExpr) *expr.Expr {
	if !s.clause.followsGrouping() || s.inAggregate || len(call.Exprs) == 0 {
		failGrouping()
	}
	defer r.descend(2 * len(call.Exprs))()
	var bits *expr.Expr
	for _, argument := range r.arguments(s.insideAggregate(), "GROUPING", call.Exprs) {
		bit := &expr.Column{Name: "GROUPING(" + argument.String() + ")", Type: sqltype.Int64}
		s.block.groupings = append(s.block.groupings, plan.Item{Column: bit, Expr: argument})
		if bits == nil {
			bits = bit.Read()
		} else {
			bits = r.apply("+", r.apply("*", bits, expr.Integer(2)), bit.Read())
		}
	}
	return bits
}

// grouping makes the node of GROUP BY, and rewrites the later clauses to read that node's columns. The node yields the
// aggregates and the keys. Any other column that a later clause reads is taken from the first row of each group.
func (r *resolver) grouping(b *block) plan.Node {
	keys := b.keyColumns()
	keyColumns := plan.ColumnsOf(keys)
	r.checkFullGroupBy(b)
	var readers []*expr.Expr
	b.afterGrouping(func(e *expr.Expr) *expr.Expr {
		e = r.substitute(e, b.keys, keyColumns)
		readers = append(readers, e)
		return e
	})
	for _, it := range b.items {
		if i, isKey := b.keyItems[it]; isKey {
			it.expr = keyColumns[i].Read()
			readers = append(readers, it.expr)
		}
	}
	firsts := columnsReadFrom(b.node, readers...)
	if b.rollup {
		node := &plan.Rollup{Input: b.node, Keys: keys, Kept: &expr.Column{Name: "kept", Type: sqltype.Int64}, Firsts: plan.Pass(firsts), Aggregates: b.aggregates}
		return plan.Extend(node, r.subtotalFlags(b, node.Kept)...)
	}
	node := &plan.Group{Input: b.node, Firsts: plan.Pass(firsts), Aggregates: b.aggregates}
	wanted := plan.SetOf(expr.Reads(readers...))
	for _, key := range keys {
		node.Keys = append(node.Keys, expr.Rounded(key.Expr))
		if wanted[key.Column] && key.Column != key.Expr.Column {
			node.Firsts = append(node.Firsts, key)
		}
	}
	return node
}

// keyColumns pairs each key with the column from which later clauses read it.
func (b *block) keyColumns() []plan.Item {
	keys := make([]plan.Item, len(b.keys))
	for i, key := range b.keys {
		switch {
		case b.rollup:
			keys[i] = plan.Compute(key.String(), expr.Rounded(key))
			keys[i].Column.Nullable = true
		case key.Column != nil:
			keys[i] = plan.Item{Column: key.Column, Expr: key}
		default:
			keys[i] = plan.Compute(key.String(), key)
		}
	}
	return keys
}

// subtotalFlags defines the bit of each argument of GROUPING. The column kept tells how many leading keys a row is
// grouped by, so the key at index i is rolled up if kept <= i.
func (r *resolver) subtotalFlags(b *block, kept *expr.Column) (flags []plan.Item) {
	for _, call := range b.groupings {
		key := slices.IndexFunc(b.keys, func(key *expr.Expr) bool { return expr.Equal(key, call.Expr) })
		if key < 0 {
			fail(codeGroupingNotKey, "%s in GROUPING() is not in GROUP BY", call.Expr)
		}
		flags = append(flags, plan.Item{Column: call.Column, Expr: r.cast(r.apply("<=", kept.Read(), expr.Integer(int64(key))), call.Column.Type)})
	}
	return flags
}

// afterGrouping replaces each expression that is evaluated after GROUP BY by what change returns for it. It skips the
// items that GROUP BY names as keys.
func (b *block) afterGrouping(change func(*expr.Expr) *expr.Expr) {
	for _, it := range b.items {
		if _, isKey := b.keyItems[it]; !isKey {
			it.expr = change(it.expr)
		}
	}
	for _, items := range [][]plan.Item{b.computed, b.assigned} {
		for i := range items {
			items[i].Expr = change(items[i].Expr)
		}
	}
	if b.having != nil {
		b.having = change(b.having)
	}
	for i, w := range b.windows {
		b.windows[i] = plan.MapExprs(w, change).(*plan.Window)
	}
	for i, key := range b.order {
		if key.item == nil {
			b.order[i].Expr = change(key.Expr)
		}
	}
}
