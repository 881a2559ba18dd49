package resolve

import (
	"math"
	"slices"
	"strconv"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/planner"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// MySQL's error numbers for an ORDER BY that does not fit the select list.
const (
	codeOrderAggregates  = 3029
	codeOrderNotSelected = 3065
)

func (r *resolver) orderBy(s *scope, order ast.OrderBy) {
	b := s.block
	grouped := b.grouped()
	for _, o := range order {
		var key sql.Expression
		if index, ok := position(o.Expr, len(b.items), s.clause); ok {
			key = r.sortKey(s, b.items[index])
		} else if it := b.sortedItem(o.Expr); it != nil {
			key = r.sortKey(s, it)
		} else {
			key = r.scalar(s, o.Expr)
		}
		b.order = append(b.order, sortCondition(key, o))
	}
	if !grouped && b.grouped() {
		fail(codeOrderAggregates, "ORDER BY has an aggregate, but the query does not group")
	}
}

// sortedItem finds the item that a name in ORDER BY means: there an item's name comes before a column's.
func (b *block) sortedItem(e ast.Expr) *item {
	if name, ok := bare(e).(*ast.ColName); ok {
		return b.itemNamed(name, orderByClause)
	}
	return nil
}

// sortKey stands for an item until output has computed it.
func (r *resolver) sortKey(s *scope, it *item) sql.Expression {
	field := r.newField(it.name, it.expr.Type(r.ctx), true)
	s.block.sortedItems[field.Id()] = it
	return field
}

func sortCondition(key sql.Expression, o *ast.Order) sql.SortCondition {
	if o.Direction == ast.DescScr {
		return sql.SortCondition{Expr: key, Order: sql.Descending}
	}
	return sql.SortCondition{Expr: key, Order: sql.Ascending}
}

// output puts DISTINCT, ORDER BY, LIMIT and the select list over a node.
func (r *resolver) output(b *block, node sql.Node, options ast.QueryOpts, limit *ast.Limit) sql.Node {
	final := make([]sql.Expression, len(b.items))
	for i, it := range b.items {
		final[i] = it.expr
	}
	if options.Distinct {
		node = r.distinct(b, node, final)
	} else if len(b.order) > 0 {
		node = r.beforeSort(b, node, final, limit != nil)
	}
	for i, it := range b.items {
		final[i], _ = r.named(it.name, final[i])
	}
	if len(b.order) == 0 { // Below the LIMIT, the select list can be computed inside a parallel scan.
		return r.sortedAndLimited(plan.NewProject(r.ctx, final, node), nil, limit, options.SQLCalcFoundRows)
	}
	return plan.NewProject(r.ctx, final, r.sortedAndLimited(node, b.order, limit, options.SQLCalcFoundRows))
}

// projection gathers the columns of a node that is being made.
type projection struct {
	*resolver
	exprs []sql.Expression
}

// add returns what reads an expression's value above the projection. A column keeps its id.
func (p *projection) add(name string, e sql.Expression) *expression.GetField {
	field, isColumn := e.(*expression.GetField)
	if !isColumn {
		e, field = p.named(name, e)
	} else if slices.ContainsFunc(p.exprs, func(other sql.Expression) bool { return other.(sql.IdExpression).Id() == field.Id() }) {
		return field
	}
	p.exprs = append(p.exprs, e)
	return field
}

// beforeSort computes the sort's keys and the select list, and changes both to read the results.
// Under a LIMIT, items that are not keys are left to be computed for the few rows that remain.
func (r *resolver) beforeSort(b *block, node sql.Node, final []sql.Expression, limited bool) sql.Node {
	p := projection{resolver: r}
	var late []sql.Expression
	for i, it := range b.items {
		if isKey := slices.ContainsFunc(b.order, func(key sql.SortCondition) bool { return b.itemSortedBy(key) == it }); limited && !isKey {
			late = append(late, it.expr)
		} else {
			final[i] = p.add(it.name, it.expr)
		}
	}
	for _, field := range r.passedOn(node, late...) {
		p.add("", field)
	}
	for i, key := range b.order {
		if it := b.itemSortedBy(key); it != nil {
			b.order[i].Expr = final[slices.Index(b.items, it)]
		} else {
			b.order[i].Expr = p.add(key.Expr.String(), key.Expr)
		}
	}
	return plan.NewProject(r.ctx, p.exprs, node)
}

func (b *block) itemSortedBy(key sql.SortCondition) *item {
	if field, ok := key.Expr.(*expression.GetField); ok {
		return b.sortedItems[field.Id()]
	}
	return nil
}

// distinct computes the select list and drops repeated rows. The sort's keys must then be computed from what is left.
func (r *resolver) distinct(b *block, node sql.Node, final []sql.Expression) sql.Node {
	p := projection{resolver: r}
	selected := slices.Clone(final)
	for i, it := range b.items {
		final[i] = p.add(it.name, it.expr)
	}
	rows := plan.NewProject(r.ctx, p.exprs, node)
	kept := planner.Columns(r.ctx, rows)
	for i, key := range b.order {
		if it := b.itemSortedBy(key); it != nil {
			b.order[i].Expr = final[slices.Index(b.items, it)]
			continue
		}
		b.order[i].Expr = r.substitute(key.Expr, selected, final)
		for _, field := range r.passedOn(node, b.order[i].Expr) {
			if !hasField(kept, field.(*expression.GetField)) {
				fail(codeOrderNotSelected, "ORDER BY reads %s, which is not in the select list: with DISTINCT it must be", field)
			}
		}
	}
	return plan.NewDistinct(rows)
}

func (r *resolver) sortedAndLimited(node sql.Node, order sql.SortConditions, limit *ast.Limit, countsAll bool) sql.Node {
	if limit == nil {
		if len(order) > 0 {
			return plan.NewSort(order, node)
		}
		return node
	}
	skipped := r.rowCount(limit.Offset)
	read := integer(skipped + min(r.rowCount(limit.Rowcount), math.MaxInt64-skipped))
	if len(order) > 0 {
		node = plan.NewTopN(order, read, node).WithCalcFoundRows(countsAll)
	} else {
		node = plan.NewLimit(read, node).WithCalcFoundRows(countsAll)
	}
	if skipped > 0 {
		return plan.NewOffset(integer(skipped), node)
	}
	return node
}

// rowCount is the value of a LIMIT or an OFFSET: 0 if there is none, or it is a ? mark that has no value yet.
func (r *resolver) rowCount(count ast.Expr) int64 {
	if count == nil {
		return 0
	}
	if _, isLiteral := count.(*ast.SQLVal); isLiteral {
		literal, known := r.build(count).(*expression.Literal)
		if !known {
			return 0
		}
		// Some drivers send every argument as text.
		n, err := strconv.ParseUint(sqltype.String(literal.Typ, literal.Val), 10, 64)
		if err == nil {
			return int64(min(n, math.MaxInt64))
		}
	}
	fail(mysql.ER_WRONG_ARGUMENTS, "LIMIT and OFFSET take a whole number from 0, which %s is not", ast.String(count))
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

// withSources lets a result's columns say which tables they come from, which clients show.
func (r *resolver) withSources(node sql.Node, items []*item) sql.Node {
	project, ok := node.(*plan.Project)
	if !ok { // LIMIT or OFFSET
		node, err := node.WithChildren(r.ctx, r.withSources(node.Children()[0], items))
		check(err)
		return node
	}
	exprs := slices.Clone(project.Projections)
	for i, e := range exprs {
		if field, ok := e.(*expression.Alias).Child.(*expression.GetField); ok && items[i].column != nil {
			exprs[i] = field.WithName(items[i].name)
		}
	}
	return plan.NewProject(r.ctx, exprs, project.Child)
}
