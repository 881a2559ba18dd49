// Package frontend turns SQL text into a plan.
//
// It works in three steps. The text is split into tokens and rewritten, where MySQL's syntax is not
// that of the parser. go-mysql-server's parser makes a syntax tree of that. The tree is then lowered:
// its names are resolved by MySQL's rules, and package expr binds its operators and functions.
//
// One SELECT becomes this chain of nodes, of which any but FROM and the select list can be absent:
//
//	FROM → WHERE → GROUP BY → HAVING → windows → select list → DISTINCT → ORDER BY → LIMIT
//
// Making it fast is left to package planner. Each use of a table, a view or a common table
// expression has columns of its own.
package frontend

import (
	"math"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// Compiler has what one statement is read with. Its errors are Vitess's SQLErrors, with
// MySQL's numbers, or else those of the Catalog and of the Env's context.
type Compiler struct {
	Env *expr.Env
	// Catalog may be nil for Parse, which needs it only to give advice.
	Catalog Catalog
	// Database is that of tables which are named without one.
	Database string
	// SQLMode is sql_mode, and MaxRecursion is cte_max_recursion_depth.
	SQLMode      string
	MaxRecursion int64
	// Arguments are constants for the ? marks. While a statement is only being prepared there
	// are none, and each mark is a NULL.
	Arguments []*expr.Expr
	// FoundRows is told what SQL_CALC_FOUND_ROWS counts.
	FoundRows func(rows int64)
}

// Catalog is what the names in a statement can stand for.
type Catalog interface {
	// Table returns nil if the table or its database does not exist.
	Table(database, name string) (*Table, error)
	// TableFunction takes a name in lower case. Arguments that read no column and have no subquery are constants. It returns nil for an unknown name.
	TableFunction(name string, args []*expr.Expr) (scan.Table, error)
	// UserVariable takes a name without its @, and returns a constant.
	UserVariable(name string) *expr.Expr
	// SystemVariable returns a constant.
	SystemVariable(name string, global bool) (*expr.Expr, error)
	// Function is asked before package expr. It returns nil for a function that it leaves to that.
	Function(name string, args []*expr.Expr) (*expr.Expr, error)
	// Databases and Tables serve only for advice.
	Databases() []string
	Tables(database string) []string
}

// Table is a table or a view.
type Table struct {
	Database string
	// Rows is nil for a view.
	Rows scan.Table
	// View is a view's CREATE VIEW.
	View *Statement
	// Partitions, which only a typed table of the logs has, lists the names that its partitions have had.
	Partitions func() (partitions, subpartitions []string, _ error)
}

// Result is a lowered query.
type Result struct {
	// Plan gives a column for each of Columns, and then one for each of Assigns.
	Plan plan.Node
	// Columns are what clients are told.
	Columns []expr.Column
	// Assigns are the user variables that := sets. Each keeps its value in the last row.
	Assigns []string
	// CountsAll tells that the plan will call FoundRows.
	CountsAll bool
}

// Query lowers a query that is part of a statement. One that has no LIMIT of its own yields at most limit rows.
func (c *Compiler) Query(statement *Statement, syntax ast.SelectStatement, limit int64) (_ *Result, err error) {
	defer catch(&err)
	r, s := c.begin(statement)
	r.top = unparenthesized(syntax)
	// As in MySQL, a variable keeps all the decimals that were worked out: 1 / 3 has nine.
	q := r.query(s, syntax, syntax.GetInto() != nil)
	if limit < math.MaxInt64 && limitOf(syntax) == nil {
		q.node = &plan.Limit{Input: q.node, Count: limit}
	}
	return r.result(q), nil
}

// View lowers the body of a CREATE VIEW, under the view's names for its columns.
func (c *Compiler) View(statement *Statement) (_ *Result, err error) {
	defer catch(&err)
	r, _ := c.begin(statement)
	view := r.view(&Table{Database: c.Database, View: statement}, viewSpec(statement).ViewName.Name.String())
	result := &Result{Plan: view.node}
	for _, column := range view.columns {
		result.Columns = append(result.Columns, *column)
	}
	return result, nil
}

// Value lowers an expression that is part of a statement, as one row of one column that keeps its spare digits.
func (c *Compiler) Value(statement *Statement, e ast.Expr) (_ *Result, err error) {
	defer catch(&err)
	r, s := c.begin(statement)
	return r.result(r.query(s, &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: e}}}, true)), nil
}

// Filter lowers SELECT * FROM table WHERE condition.
func (c *Compiler) Filter(statement *Statement, table scan.Table, condition ast.Expr) (_ *Result, err error) {
	defer catch(&err)
	r, s := c.begin(statement)
	source := r.scan(&Table{Rows: table}, table.Name())
	source.node = filtered(source.node, r.condition(s.over(source, whereClause), condition))
	return r.result(r.selectAll(s, source, nil, nil)), nil
}

// Condition lowers the text of one expression over a table. It returns a scan of all the table's columns, and an integer that reads those.
func (c *Compiler) Condition(table *Table, text string) (_ *plan.Scan, _ *expr.Expr, err error) {
	defer catch(&err)
	statement, syntax := c.parseCondition(text)
	if statement.Parameters > 0 {
		fail(mysql.ER_PARSE_ERROR, "the condition has a ? mark")
	}
	r, s := c.begin(statement)
	source := r.scan(table, table.Rows.Name())
	return source.node.(*plan.Scan), r.condition(s.over(source, whereClause), syntax), nil
}

// resolver lowers one statement. Its methods return no errors: they call fail or check, which unwind to catch.
type resolver struct {
	*Compiler
	// top is the statement's own query.
	top ast.SelectStatement
	// depth is how deeply the present place is nested, and columns is how many all tables so far have.
	depth, columns int
	// firstTable is the first that the statement reads, for advice.
	firstTable ast.TableName
	// volatileCalls counts the calls so far whose values are random.
	volatileCalls int
	countsAll     bool
	variables
}

func (c *Compiler) begin(statement *Statement) (*resolver, *scope) {
	return &resolver{Compiler: c}, &scope{statement: statement, database: c.Database}
}

// descend is called on the way into anything that can nest. It returns what to call on the way out.
func (r *resolver) descend(levels int) (ascend func()) {
	if r.depth += levels; r.depth > MaxDepth {
		failTooDeep()
	}
	check(r.Env.Context.Err())
	return func() { r.depth -= levels }
}

func (r *resolver) result(q query) *Result {
	result := &Result{Plan: q.node, CountsAll: r.countsAll, Assigns: q.assigns}
	for i, column := range q.node.Columns()[:len(q.items)] {
		told := *column
		if source := q.items[i].column; source != nil {
			told.Table, told.Database, told.PrimaryKey = source.Table, source.Database, source.PrimaryKey
		}
		result.Columns = append(result.Columns, told)
	}
	return result
}

type failure struct{ err error }

// catch is deferred by each function that starts work which can fail.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case failure:
		*err = cause.err
	default:
		panic(cause)
	}
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// fail ends the statement with one of MySQL's error numbers.
func fail(code int, format string, args ...any) { check(expr.Errorf(code, format, args...)) }

func unsupported(format string, args ...any) { fail(mysql.ER_NOT_SUPPORTED_YET, format, args...) }
