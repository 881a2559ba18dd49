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

// takeRollup returns a GROUP BY without its WITH ROLLUP. In a subtotal any column may be NULL, which later clauses must allow for.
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
		if index, ok := position(e, len(b.items), s.clause); ok {
			it = b.items[index]
		} else if name, ok := bare(e).(*ast.ColName); ok {
			it = b.groupedItem(name)
		}
		var key *expr.Expr
		if it == nil {
			key = r.single(s, e)
		} else {
			key, b.keyItems[it] = it.expr, len(b.keys)
		}
		if b.aggregated.Touches(key) || b.late.Touches(key) || plan.SetOf(plan.ColumnsOf(b.groupings)).Touches(key) {
			fail(mysql.ER_WRONG_GROUP_FIELD, "cannot group by %s, which has an aggregate, a window function or a :=", key)
		}
		if it != nil && key.IsVolatile() { // It must have the value that the select list shows.
			computed := plan.Compute(it.name, key)
			b.node, key = plan.Extend(b.node, computed), computed.Column.Read()
			it.expr = key
		}
		b.keys = append(b.keys, key)
	}
}

// groupedItem finds the item that a name in GROUP BY means: there a column's name comes before an item's.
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

// keyNamed finds a key that is just a column.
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

// groupingCall has one bit for each argument, the last in the lowest place.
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

// grouping makes the node of GROUP BY, and changes the later clauses to read its columns. It gives
// the aggregates, the keys, and from each group's first row the other columns that are read.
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
	firsts := readOf(b.node, readers...)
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

// keyColumns gives each key the column that later clauses read it from.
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

// subtotalFlags computes the calls of GROUPING, from the number of keys that a row is no subtotal over.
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

// afterGrouping changes each expression that is evaluated on groups, but for the items that are keys.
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
