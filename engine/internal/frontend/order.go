package frontend

import (
	"math"
	"slices"
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// MySQL's error numbers for an ORDER BY that does not fit the select list.
const (
	codeOrderAggregates  = 3029
	codeOrderNotSelected = 3065
)

// sortKey is one key of a query's ORDER BY. If it names an item of the select list, item is set and Expr is not.
type sortKey struct {
	item *item
	expr.SortKey
}

func (r *resolver) orderBy(s *scope, order ast.OrderBy) {
	b := s.block
	grouped := b.grouped()
	for _, o := range order {
		var key sortKey
		if index, ok := ordinal(o.Expr, len(b.items), s.clause); ok {
			key.item = b.items[index]
		} else if name, ok := bare(o.Expr).(*ast.ColName); ok { // In ORDER BY, an alias takes precedence over a column.
			key.item = b.itemNamed(name, s.clause)
		}
		if key.item == nil {
			key.Expr = r.scalar(s, o.Expr)
		}
		key.Descending = o.Direction == ast.DescScr
		b.order = append(b.order, key)
	}
	if !grouped && b.grouped() {
		fail(codeOrderAggregates, "ORDER BY has an aggregate, but the query does not group")
	}
}

// output stacks the select list, DISTINCT, ORDER BY and LIMIT on a node. Keys of ORDER BY that are not selected become
// hidden columns, which are dropped at the end.
func (r *resolver) output(b *block, node plan.Node, keepsDigits bool) query {
	q, distinct := query{items: b.items}, b.syntax.QueryOpts.Distinct
	list := &plan.Project{Input: node}
	columnOf := map[*item]*expr.Column{}
	for _, it := range b.items {
		value := it.expr
		if !keepsDigits || distinct {
			value = expr.Rounded(value)
		}
		computed := plan.Compute(it.name, value)
		list.Items, columnOf[it] = append(list.Items, computed), computed.Column
	}
	if r.assigner == b {
		q.assigns = r.addAssigned(list, distinct)
	}
	shown := list.Columns()
	var keys []expr.SortKey
	for _, key := range b.order {
		switch {
		case key.item != nil:
			key.Expr = columnOf[key.item].Read()
		case distinct:
			key.Expr = r.fromSelected(b, list, key.Expr)
		default:
			hidden := plan.Compute(key.Expr.String(), expr.Rounded(key.Expr))
			list.Items, key.Expr = append(list.Items, hidden), hidden.Column.Read()
		}
		keys = append(keys, expr.SortKey{Expr: expr.Rounded(key.Expr), Descending: key.Descending})
	}
	q.node = list
	if distinct {
		q.node = plan.Distinct(q.node)
	}
	if len(keys) > 0 {
		q.node = &plan.Sort{Input: q.node, Keys: keys}
	}
	q.node = r.limited(q.node, b.syntax)
	if len(list.Items) > len(shown) {
		q.node = &plan.Project{Input: q.node, Items: plan.Pass(shown)}
	}
	return q
}

// fromSelected rewrites a key of ORDER BY to read only the select list, since no other column is left after DISTINCT.
func (r *resolver) fromSelected(b *block, list *plan.Project, key *expr.Expr) *expr.Expr {
	selected := make([]*expr.Expr, len(b.items))
	for i, it := range b.items {
		selected[i] = it.expr
	}
	key = r.substitute(key, selected, list.Columns())
	if lost := columnsReadFrom(list.Input, key); len(lost) > 0 {
		fail(codeOrderNotSelected, "ORDER BY reads %s, which is not in the select list: with DISTINCT it must be", lost[0].Read())
	}
	return key
}

func (r *resolver) limited(node plan.Node, query *ast.Select) plan.Node {
	if query.Limit == nil {
		return node
	}
	limit := &plan.Limit{Input: node, Offset: r.rowCount(query.Limit.Offset)}
	limit.Count = min(r.rowCount(query.Limit.Rowcount), math.MaxInt64-limit.Offset)
	if query.QueryOpts.SQLCalcFoundRows && query.Limit == limitOf(r.top) {
		limit.Found, r.countsAll = r.FoundRows, true
	}
	return limit
}

// rowCount returns the value of a LIMIT or an OFFSET. It is 0 if the clause is absent, or is a ? mark that has no value
// yet.
func (r *resolver) rowCount(count ast.Expr) int64 {
	literal, isLiteral := count.(*ast.SQLVal)
	if count == nil || isLiteral && r.isUnbound(literal) {
		return 0
	}
	text := ast.String(count)
	if isLiteral {
		value := r.literal(literal)
		text = value.String()
		// Some drivers send every argument as text.
		if n, err := strconv.ParseUint(value.Type.Format(value.Value, r.Env.Zone), 10, 64); err == nil && !value.Value.IsNull() {
			return int64(min(n, math.MaxInt64))
		}
	}
	fail(mysql.ER_WRONG_ARGUMENTS, "LIMIT and OFFSET take a whole number from 0, which %s is not", text)
	return 0
}

func limitOf(statement ast.SelectStatement) *ast.Limit {
	switch statement := unparenthesized(statement).(type) {
	case *ast.Select:
		return statement.Limit
	case *ast.SetOp:
		return statement.Limit
	}
	return nil
}

func sameOrder(a, b []expr.SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b expr.SortKey) bool { return a.Descending == b.Descending && expr.Equal(a.Expr, b.Expr) })
}
