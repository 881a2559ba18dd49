package frontend

import (
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// maxColumns is MySQL's limit on a select list.
const maxColumns = 4096

// query is a lowered SELECT or set operation.
type query struct {
	// node gives a new column for each of items, and then one for each of assigns.
	node    plan.Node
	items   []*item
	assigns []string
}

// item is a member of a select list.
type item struct {
	name string
	expr *expr.Expr
	// column is set if the item is just a column. Later clauses can then name the item by that column's name, even if
	// it has an alias.
	column *expr.Column
}

// block collects the clauses of one SELECT while they are lowered. finish then turns it into plan nodes.
type block struct {
	syntax *ast.Select
	from   relation
	// node yields the rows that pass WHERE.
	node  plan.Node
	items []*item

	keys       []*expr.Expr
	keyItems   map[*item]int // the index in keys of each item that GROUP BY names by its alias or its number
	rollup     bool
	aggregates []plan.Aggregate
	// aggregatesByText narrows the search for an equal call. Two calls that print alike can still differ, as SUM(a / 7)
	// and SUM(a / 7e0) do.
	aggregatesByText map[string][]plan.Aggregate
	// anyValues has the expression nodes that read a column inside ANY_VALUE.
	anyValues map[*expr.Expr]bool
	// exempt has the columns of this query that a subquery reads inside ANY_VALUE.
	exempt plan.Set
	// groupings has a column for each argument of GROUPING, paired with that argument. The columns are defined once the
	// keys are known.
	groupings []plan.Item

	// computed has the items that another clause reads too, and that must still be evaluated only once. See reuse.
	computed []plan.Item
	having   *expr.Expr
	// windows has a node for each distinct PARTITION BY and ORDER BY. finish sets their inputs.
	windows []*plan.Window
	// assigned has the values that := assigns, in order. Each can read the earlier ones.
	assigned []plan.Item
	order    []sortKey

	// aggregated has the result columns of the aggregates. afterHaving has the columns that are computed only after
	// HAVING, which are the results of window functions and of :=.
	aggregated, afterHaving plan.Set
}

func newBlock(syntax *ast.Select, from relation) *block {
	return &block{
		syntax: syntax, from: from, node: from.node, aggregatesByText: map[string][]plan.Aggregate{},
		keyItems: map[*item]int{}, anyValues: map[*expr.Expr]bool{}, exempt: plan.Set{}, aggregated: plan.Set{}, afterHaving: plan.Set{},
	}
}

func (b *block) grouped() bool { return len(b.keys) > 0 || len(b.aggregates) > 0 }

// query lowers any statement that yields rows. Quotients are rounded to the decimals that they show, unless keepsDigits
// is set: then the columns keep their spare digits (see sqltype.Type.Spare).
func (r *resolver) query(s *scope, statement ast.SelectStatement, keepsDigits bool) query {
	defer r.descend(1)()
	defer r.asWritten(s.statement)()
	switch statement := unparenthesized(statement).(type) {
	case *ast.Select:
		return r.finish(r.block(s.with(statement.With), statement), keepsDigits)
	case *ast.SetOp:
		return r.setOperation(s, statement)
	}
	unsupported("%s is not supported", ast.String(statement))
	return query{}
}

// selectAll lowers SELECT * FROM source ORDER BY … LIMIT ….
func (r *resolver) selectAll(s *scope, source relation, order ast.OrderBy, limit *ast.Limit) query {
	s = s.nested(source, selectClause)
	s.block = newBlock(&ast.Select{Limit: limit}, source)
	s.star(ast.TableName{})
	r.orderBy(s.inClause(orderByClause), order)
	if len(s.block.windows) > 0 {
		unsupported("the ORDER BY of a set operation cannot have a window function")
	}
	return r.finish(s.block, false)
}

// block resolves the names in each clause of a SELECT.
func (r *resolver) block(s *scope, statement *ast.Select) *block {
	from := r.from(s, relation{}, statement.From)
	r.origins.trace(from.node)
	b := newBlock(statement, from)
	s = s.nested(from, whereClause)
	s.block = b
	if statement.Where != nil {
		b.node = filtered(b.node, r.condition(s, statement.Where.Expr))
	}
	keys := b.takeRollup(statement.GroupBy)
	r.selectList(s.inClause(selectClause))
	r.groupBy(s.inClause(groupByClause), keys)
	if statement.Having != nil {
		b.having = r.condition(s.inClause(havingClause), statement.Having.Expr)
	}
	r.checkNamedWindows(s.inClause(selectClause))
	r.orderBy(s.inClause(orderByClause), statement.OrderBy)
	return b
}

func (r *resolver) selectList(s *scope) {
	b := s.block
	if len(b.syntax.SelectExprs) > maxColumns {
		fail(mysql.ER_TOO_MANY_FIELDS, "a SELECT has %d columns and the limit is %d", len(b.syntax.SelectExprs), maxColumns)
	}
	if s.mayAssign = r.top == ast.SelectStatement(b.syntax); s.mayAssign {
		r.assigner = b
	}
	for i, listed := range b.syntax.SelectExprs {
		switch listed := listed.(type) {
		case *ast.StarExpr:
			if i > 0 && listed.TableName.IsEmpty() {
				fail(mysql.ER_PARSE_ERROR, "a * without a table's name must come first in the select list")
			}
			s.star(listed.TableName)
		case *ast.AliasedExpr:
			b.items = append(b.items, r.item(s, listed, s.statement.heading(b.syntax, i)))
		default:
			unsupported("%s is not supported in a select list", ast.String(listed))
		}
	}
}

// heading returns the column name that rewriteSelect recorded for an item of a select list.
func (s *Statement) heading(query *ast.Select, item int) string {
	if len(query.Comments) == 0 {
		return ""
	}
	number, _ := strconv.Atoi(strings.Trim(string(query.Comments[0]), "/*")) // rewriteSelect wrote it.
	if headings := s.headings[number]; item < len(headings) {
		return headings[item]
	}
	return ""
}

func (s *scope) star(table ast.TableName) {
	columns, before := s.from.columns, len(s.block.items)
	if table.IsEmpty() {
		columns = s.from.unqualified
	}
	for _, c := range columns {
		if belongsTo(c, table) {
			s.block.items = append(s.block.items, &item{c.Name, c.Read(), c})
		}
	}
	switch {
	case len(s.block.items) > maxTableColumns:
		fail(mysql.ER_TOO_MANY_FIELDS, "a SELECT has more than %d columns", maxTableColumns)
	case len(s.block.items) > before:
	case table.IsEmpty():
		fail(mysql.ER_NO_TABLES_USED, "* needs a table: the query has no FROM")
	default:
		fail(mysql.ER_BAD_TABLE_ERROR, "Unknown table '%s' in the select list", table.Name.String())
	}
}

func (r *resolver) item(s *scope, listed *ast.AliasedExpr, heading string) *item {
	it := &item{name: heading, expr: r.scalar(s, listed.Expr)}
	switch syntax := bare(listed.Expr).(type) {
	case *ast.ColName:
		it.name, it.column = syntax.Name.String(), it.expr.Column
		// MySQL names a column of information_schema as it is defined, not as the query spells it, and clients rely on
		// that.
		if it.column != nil && strings.EqualFold(it.column.Database, informationSchema) {
			it.name = it.column.Name
		}
	case *ast.FuncExpr:
		if args, _ := plainArguments(syntax.Exprs); syntax.Name.EqualString("name_const") && len(args) > 0 {
			if name, ok := args[0].(*ast.SQLVal); ok {
				it.name = string(name.Val)
			}
		}
	}
	if !listed.As.IsEmpty() {
		it.name = listed.As.String()
	}
	return it
}

// itemNamed finds an item by its alias or heading. Failing that, it finds an item that is just the named column.
func (b *block) itemNamed(name *ast.ColName, in clause) *item {
	typed := name.Name.String()
	byName := func(it *item) bool { return name.Qualifier.IsEmpty() && strings.EqualFold(typed, it.name) }
	byColumn := func(it *item) bool {
		return it.column != nil && strings.EqualFold(typed, it.column.Name) && belongsTo(it.column, name.Qualifier)
	}
	for _, matches := range []func(*item) bool{byName, byColumn} {
		var found *item
		for _, it := range b.items {
			switch {
			case !matches(it):
			case it.column == nil: // MySQL takes the first computed item, even after a column of that name.
				return it
			case found == nil:
				found = it
			case found.column != it.column:
				fail(mysql.ER_NON_UNIQ_ERROR, "column %s in %s is ambiguous: the select list has it twice", typed, in)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// ordinal reads the 2 of GROUP BY 2 or ORDER BY 2, and returns an index into a list of listed items. ok is false if e
// is not such a number.
func ordinal(e ast.Expr, listed int, in clause) (index int, ok bool) {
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

// reuse returns the value of an item for a clause that names the item. Usually that is the item's expression, which is
// then evaluated in both places.
func (s *scope) reuse(it *item) *expr.Expr {
	b := s.block
	isLate := b.afterHaving.Touches(it.expr)
	if isLate && s.clause != orderByClause {
		fail(codeWindowMisplaced, "%s has a window function or a :=, which %s cannot read: compute it in a derived table", it.name, s.clause)
	}
	// Evaluated again, a random item would have another value, and a subquery would run twice.
	costly := s.clause == havingClause && !s.inAggregate && it.expr.HasSubquery()
	if !costly && !it.expr.IsVolatile() {
		return it.expr
	}
	if s.clause == groupByClause || s.clause == selectClause || s.inAggregate || isLate {
		unsupported("%s is random, and using it again here is not supported: compute it in a derived table", it.name)
	}
	computed := plan.Compute(it.name, it.expr)
	b.computed, it.expr = append(b.computed, computed), computed.Column.Read()
	return it.expr
}

// finish stacks the nodes of the clauses after WHERE.
func (r *resolver) finish(b *block, keepsDigits bool) query {
	if len(b.groupings) > 0 && !b.rollup {
		failGrouping()
	}
	node := b.node
	if b.grouped() {
		node = r.grouping(b)
	}
	node = plan.Extend(node, b.computed...)
	if b.having != nil {
		node = filtered(node, b.having)
	}
	for _, w := range b.windows {
		w.Input, node = node, w
	}
	for _, value := range b.assigned {
		check(r.Env.Context.Err())
		node = plan.Extend(node, value)
	}
	return r.output(b, node, keepsDigits)
}

// columnsReadFrom lists the columns of a node that some expressions read, without repeats.
func columnsReadFrom(node plan.Node, readers ...*expr.Expr) []*expr.Column {
	given := plan.SetOf(node.Columns())
	return slices.DeleteFunc(expr.Reads(readers...), func(c *expr.Column) bool { return !given[c] })
}

// substitute replaces each part of e that equals old[i] by a read of columns[i], preferring larger parts. The read is
// cast to the part's type, since the column may lack the part's spare digits.
func (r *resolver) substitute(e *expr.Expr, old []*expr.Expr, columns []*expr.Column) *expr.Expr {
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		check(r.Env.Context.Err())
		i := slices.IndexFunc(old, func(other *expr.Expr) bool { return expr.Equal(part, other) })
		switch {
		case i < 0 || part.Op == expr.OpConstant:
			return nil
		case columns[i] == part.Column:
			return part
		}
		return r.cast(columns[i].Read(), part.Type)
	})
}
