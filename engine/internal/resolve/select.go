package resolve

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/operator/planner"
)

// query is a resolved SELECT or set operation.
type query struct {
	node  sql.Node
	items []*item
}

// item is a member of a select list.
type item struct {
	name string
	expr sql.Expression
	// column is set if the item is just a column, which it then also goes by.
	column *expression.GetField
}

// block is one SELECT, while its clauses are being resolved.
type block struct {
	from relation
	// node yields the rows that pass WHERE.
	node  sql.Node
	items []*item

	keys       []sql.Expression
	keyItems   map[*item]int // the keys that GROUP BY names by an item's name or number
	rollup     bool
	aggregates []*aggregate.Call
	// anyValues are the uses of columns inside ANY_VALUE.
	anyValues []*expression.GetField
	// groupings are the calls of GROUPING, which can be resolved only once the keys are known.
	groupings []grouping

	// computed are the items that must be evaluated just once, though another clause reads them.
	computed []sql.Expression
	having   sql.Expression

	namedWindows ast.Window
	windowCalls  []*aggregate.Call

	order sql.SortConditions
	// sortedItems has the items that ORDER BY names, by the id of the field that stands for each in order.
	sortedItems map[sql.ColumnId]*item
}

func newBlock(from relation) *block {
	return &block{from: from, node: from.node, keyItems: map[*item]int{}, sortedItems: map[sql.ColumnId]*item{}}
}

func (b *block) grouped() bool { return len(b.keys) > 0 || len(b.aggregates) > 0 }

// query resolves any statement that yields rows.
func (r *resolver) query(s *scope, statement ast.SelectStatement) query {
	switch statement := unparenthesized(statement).(type) {
	case *ast.Select:
		return r.finish(r.block(s.with(statement.With), statement), statement.QueryOpts, statement.Limit)
	case *ast.SetOp:
		return r.setOperation(s, statement)
	}
	unsupported("%s is not supported", ast.String(statement))
	return query{}
}

// selectAll is SELECT * FROM source ORDER BY … LIMIT ….
func (r *resolver) selectAll(s *scope, source relation, order ast.OrderBy, limit *ast.Limit) query {
	s = s.over(source, selectClause)
	s.block = newBlock(source)
	r.star(s, ast.TableName{})
	r.orderBy(s.in(orderByClause), order)
	if len(s.block.windowCalls) > 0 {
		unsupported("the ORDER BY of a set operation cannot have a window function")
	}
	return r.finish(s.block, ast.QueryOpts{}, limit)
}

// block resolves the names in each clause of a SELECT.
func (r *resolver) block(s *scope, statement *ast.Select) *block {
	from := r.from(s, relation{}, statement.From)
	s = s.over(from, whereClause)
	b := newBlock(from)
	b.namedWindows = statement.Window
	if statement.Where != nil {
		b.node = plan.NewFilter(r.ctx, r.scalar(s, statement.Where.Expr), b.node)
	}
	s = s.in(selectClause)
	s.block = b
	for i, listed := range statement.SelectExprs {
		switch listed := listed.(type) {
		case *ast.StarExpr:
			if i > 0 && listed.TableName.IsEmpty() {
				fail(mysql.ER_PARSE_ERROR, "a * without a table's name must come first in the select list")
			}
			r.star(s, listed.TableName)
		case *ast.AliasedExpr:
			b.items = append(b.items, r.item(s, listed))
		default:
			unsupported("%s is not supported in a select list", ast.String(listed))
		}
	}
	r.groupBy(s.in(groupByClause), statement.GroupBy)
	if statement.Having != nil {
		b.having = r.scalar(s.in(havingClause), statement.Having.Expr)
	}
	r.checkNamedWindows(s)
	r.orderBy(s.in(orderByClause), statement.OrderBy)
	return b
}

func (r *resolver) star(s *scope, table ast.TableName) {
	columns, before := s.from.columns, len(s.block.items)
	if table.IsEmpty() {
		columns = s.from.unqualified
	}
	for _, c := range columns {
		if belongsTo(c, table) {
			s.block.items = append(s.block.items, &item{c.Name(), c, c})
		}
	}
	switch {
	case len(s.block.items) > before:
	case table.IsEmpty():
		check(sql.ErrNoTablesUsed.New())
	default:
		check(sql.ErrTableNotFound.New(table.Name.String()))
	}
}

func (r *resolver) item(s *scope, listed *ast.AliasedExpr) *item {
	it := &item{name: listed.InputExpression, expr: r.scalar(s, listed.Expr)}
	if alias, ok := it.expr.(*expression.Alias); ok { // NAME_CONST
		it.name, it.expr = alias.Name(), alias.Child
	}
	if name, ok := bare(listed.Expr).(*ast.ColName); ok && !isVariable(name) {
		it.name = name.Name.String()
		it.column, _ = it.expr.(*expression.GetField)
		// MySQL spells these as it defines them, and clients count on that.
		if it.column != nil && strings.EqualFold(it.column.Database(), sql.InformationSchemaDatabaseName) {
			it.name = it.column.Name()
		}
	}
	if !listed.As.IsEmpty() {
		it.name = listed.As.String()
	}
	return it
}

// bare drops the parentheses and plus signs around an expression, which mean nothing.
func bare(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return bare(e.Expr)
	case *ast.UnaryExpr:
		if e.Operator == ast.UPlusStr {
			return bare(e.Expr)
		}
	}
	return e
}

// itemNamed finds an item by its own name or, failing that, by the name of the column that it is.
func (b *block) itemNamed(name *ast.ColName, in clause) *item {
	byName := func(it *item) bool { return name.Qualifier.IsEmpty() && name.Name.EqualString(it.name) }
	byColumn := func(it *item) bool {
		return it.column != nil && name.Name.EqualString(it.column.Name()) && belongsTo(it.column, name.Qualifier)
	}
	for _, matches := range []func(*item) bool{byName, byColumn} {
		var found *item
		for _, it := range b.items {
			switch {
			case !matches(it):
			case it.column == nil: // MySQL takes the first that is computed, even after a column of that name.
				return it
			case found == nil:
				found = it
			case found.column.Id() != it.column.Id():
				fail(mysql.ER_NON_UNIQ_ERROR, "column %s in %s is ambiguous: the select list has it twice", name.Name.String(), in)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// position reads the number by which GROUP BY or ORDER BY names one of a list, and returns an index.
func position(e ast.Expr, listed int, in clause) (index int, ok bool) {
	literal, ok := bare(e).(*ast.SQLVal)
	if !ok || literal.Type != ast.IntVal || literal.Val[0] == '-' {
		return 0, false
	}
	n, err := strconv.Atoi(string(literal.Val))
	if err != nil || n < 1 || n > listed {
		fail(mysql.ER_BAD_FIELD_ERROR, "there is no column number %s for %s: the list has %d", literal.Val, in, listed)
	}
	return n - 1, true
}

// reuse is the value of an item, for a clause that names it.
func (r *resolver) reuse(s *scope, it *item) sql.Expression {
	b := s.block
	if s.clause != orderByClause && r.readsAny(it.expr, b.windowCalls) {
		fail(codeWindowMisplaced, "%s is a window function, which %s cannot read: compute it in a derived table", it.name, s.clause)
	}
	// Evaluated again, a random item would have another value, and a subquery would run twice.
	costly := s.clause == havingClause && !s.inAggregate && planner.HasSubquery(it.expr)
	if !costly && !planner.HasRandom(it.expr) {
		return it.expr
	}
	if s.clause == groupByClause || s.clause == selectClause || s.inAggregate || r.readsAny(it.expr, b.windowCalls) {
		unsupported("%s is random, and using it again here is not supported: compute it in a derived table", it.name)
	}
	computed, field := r.named(it.name, it.expr)
	b.computed, it.expr = append(b.computed, computed), field
	return field
}

// readsAny tells whether an expression reads the result of one of the calls.
func (r *resolver) readsAny(e sql.Expression, calls []*aggregate.Call) bool {
	return len(calls) > 0 && slices.ContainsFunc(planner.Reads(r.ctx, e), func(field *expression.GetField) bool {
		return slices.ContainsFunc(calls, func(call *aggregate.Call) bool { return call.Id() == field.Id() })
	})
}

// finish stacks the nodes of the clauses after WHERE.
func (r *resolver) finish(b *block, options ast.QueryOpts, limit *ast.Limit) query {
	node := b.node
	if b.grouped() {
		node = r.grouping(b)
	} else if len(b.groupings) > 0 {
		failGrouping()
	}
	if len(b.computed) > 0 {
		node = r.extended(node, b.computed...)
	}
	if b.having != nil {
		node = plan.NewHaving(b.having, node)
	}
	if len(b.windowCalls) > 0 {
		node = r.windows(b, node)
	}
	return query{r.output(b, node, options, limit), b.items}
}

// extended adds columns to those of a node.
func (r *resolver) extended(node sql.Node, more ...sql.Expression) sql.Node {
	var exprs []sql.Expression
	for _, field := range planner.Columns(r.ctx, node) {
		exprs = append(exprs, field)
	}
	return plan.NewProject(r.ctx, append(exprs, more...), node)
}

// passedOn lists, once each, the columns of a node that the expressions read.
func (r *resolver) passedOn(node sql.Node, readers ...sql.Expression) (fields []sql.Expression) {
	var unseen sql.ColSet
	for _, field := range planner.Columns(r.ctx, node) {
		unseen.Add(field.Id())
	}
	for _, field := range planner.Reads(r.ctx, readers...) {
		if unseen.Contains(field.Id()) {
			unseen.Remove(field.Id())
			fields = append(fields, field)
		}
	}
	return fields
}
