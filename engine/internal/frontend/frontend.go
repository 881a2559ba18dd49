// Package frontend turns SQL text into a plan. It works in three steps.
//
// Rewriting (draft.go, keywords.go, rewrite*.go, respell.go). go-mysql-server's parser lacks some of MySQL's syntax,
// and misreads some. So the text is split into tokens, and such syntax is spelled in a way that the parser accepts.
// rewrite.go has examples.
//
// Parsing (parse.go). The parser makes a syntax tree of the rewritten text. A syntax error is mapped back to the user's
// text.
//
// Lowering (the other files). A resolver walks the tree, looks up each name in a scope by MySQL's rules, and has
// package expr bind each operator and function. The clauses of one SELECT are collected in a block, and are then
// stacked into this chain of nodes, of which only FROM and the select list are always present:
//
//	FROM → WHERE → GROUP BY → HAVING → windows → select list → DISTINCT → ORDER BY → LIMIT
//
// The plan follows the text literally, and package planner makes it fast. Columns are identified by pointer, never by
// name, so each use of a table, a view or a common table expression gets new columns.
package frontend

import (
	"math"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// Compiler holds the settings with which one statement is parsed and lowered. Its methods return Vitess's SQLErrors,
// with MySQL's numbers, and pass on the errors of the Catalog and of the Env's context.
type Compiler struct {
	Env *expr.Env
	// Catalog may be nil for Parse, which needs it only to give advice.
	Catalog Catalog
	// Database is the default database, for tables that are named without one.
	Database string
	// SQLMode is sql_mode, and MaxRecursion is cte_max_recursion_depth.
	SQLMode      string
	MaxRecursion int64
	// ClientCharset is the one from which the statement was decoded, by its DecodeSQL. Nil stands for UTF-8.
	ClientCharset *charset.Charset
	// LinesBefore is how many lines of a file precede the statement, for the place of a syntax error.
	LinesBefore int
	// Arguments has a constant for each ? mark. It is nil while a statement is only being prepared, and each mark is
	// then NULL.
	Arguments []*expr.Expr
	// FoundRows is called with the number of rows that SQL_CALC_FOUND_ROWS counts.
	FoundRows func(rows int64)
}

// Catalog looks up the tables, functions and variables that a statement names.
type Catalog interface {
	// Table returns nil if the table or its database does not exist.
	Table(database, name string) (*Table, error)
	// TableAsOf gives a logged table as it was at a bound. If any partitions are named, it has only their rows.
	TableAsOf(database, name, bound string, partitions []string) (scan.Table, error)
	// TableFunction binds a call of a table function, whose name is in lower case. Each argument that reads no column
	// and has no subquery has been evaluated to a constant. It returns nil for an unknown name.
	TableFunction(name string, args []*expr.Expr) (scan.Table, error)
	// UserVariable returns a variable's value as a constant. The name lacks its @.
	UserVariable(name string) *expr.Expr
	// SystemVariable returns a variable's value as a constant.
	SystemVariable(name string, global bool) (*expr.Expr, error)
	// Function binds a call of a function that depends on the session. It returns nil for any other function, which
	// package expr then binds.
	Function(name string, args []*expr.Expr) (*expr.Expr, error)
	// Databases and Tables list names, which are used only for the hints in errors and warnings.
	Databases() []string
	Tables(database string) []string
}

// Table is a table or a view.
type Table struct {
	Database string
	// Rows is nil for a view.
	Rows scan.Table
	// View is the CREATE VIEW statement of a view, and nil for a table.
	View *Statement
	// Partitions lists names that the table's partitions have had, and among them all of those wanted that they
	// have had. It is nil unless the table is a typed table of the logs.
	Partitions func(wanted []string) (partitions, subpartitions []string, _ error)
}

// Result is a lowered query.
type Result struct {
	// Plan gives a column for each of Columns, and then one for each of Assigns.
	Plan plan.Node
	// Columns describes the result to clients.
	Columns []expr.Column
	// Assigns names the user variables that := sets. The session gives each the value that its column has in the last
	// row.
	Assigns []string
	// CountsAll tells that the plan will call FoundRows.
	CountsAll bool
	// IfEmpty, unless it is nil, is to be called if the query gives no row. It may warn of the reason.
	IfEmpty func()
}

// Query lowers a query that is part of a statement. If the query has no LIMIT of its own, it yields at most limit rows.
func (c *Compiler) Query(statement *Statement, syntax ast.SelectStatement, limit int64) (_ *Result, err error) {
	defer catch(&err)
	r, s := c.begin(statement)
	r.top = unparenthesized(syntax)
	// As in MySQL, SELECT … INTO stores a quotient with its spare digits: 1 / 3 has nine decimals.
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

// Value lowers an expression that is part of a statement, such as the right side of a SET. The result is one row of one
// column, which keeps its spare digits.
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
	source.node = filtered(source.node, r.condition(s.nested(source, whereClause), condition))
	return r.result(r.selectAll(s, source, nil, nil)), nil
}

// Condition parses and lowers the text of a condition on a table. It returns a scan of all the table's columns, and the
// condition as an integer expression over that scan's columns.
func (c *Compiler) Condition(table *Table, text string) (_ *plan.Scan, _ *expr.Expr, err error) {
	defer catch(&err)
	statement, syntax := c.parseCondition(text)
	if statement.Parameters > 0 {
		fail(mysql.ER_PARSE_ERROR, "the condition has a ? mark")
	}
	r, s := c.begin(statement)
	source := r.scan(table, table.Rows.Name())
	return source.node.(*plan.Scan), r.condition(s.nested(source, whereClause), syntax), nil
}

// resolver lowers one statement. Its methods return no errors. They call fail or check, which panic, and the exported
// method that started the work turns the panic back into an error with catch.
type resolver struct {
	*Compiler
	// top is the statement's outermost query.
	top ast.SelectStatement
	// depth is the nesting depth of the syntax that is being lowered. columns counts the columns of all tables so far.
	depth, columns int
	// firstTable is the first table that the statement reads. Hints about unknown columns name it.
	firstTable ast.TableName
	// volatileCalls counts the calls so far whose values are random.
	volatileCalls int
	countsAll     bool
	variables
	mismatches
}

func (c *Compiler) begin(statement *Statement) (*resolver, *scope) {
	return &resolver{Compiler: c}, &scope{statement: statement, database: c.Database}
}

// descend must be called on entering any syntax that can nest. It enforces MaxDepth, and stops a cancelled statement.
// The caller defers the function that it returns.
func (r *resolver) descend(levels int) (ascend func()) {
	if r.depth += levels; r.depth > MaxDepth {
		failTooDeep()
	}
	check(r.Env.Context.Err())
	return func() { r.depth -= levels }
}

func (r *resolver) result(q query) *Result {
	result := &Result{Plan: q.node, CountsAll: r.countsAll, Assigns: q.assigns}
	if len(r.comparedNames) > 0 {
		result.IfEmpty = r.warnOfCase
	}
	for i, column := range q.node.Columns()[:len(q.items)] {
		described := *column
		if source := q.items[i].column; source != nil {
			described.Table, described.Database, described.PrimaryKey = source.Table, source.Database, source.PrimaryKey
		}
		result.Columns = append(result.Columns, described)
	}
	return result
}

type failure struct{ err error }

// catch turns a panic from check or fail into an error. Every exported function that can reach those must defer it.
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
