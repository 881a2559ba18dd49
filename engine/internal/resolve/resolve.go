// Package resolve turns a parsed query into a logical plan, by MySQL's rules for names.
//
// Each column of each table, derived table, aggregate and window function gets an id that is
// unique in the statement, and the plan refers to columns by those ids alone. A view or a common
// table expression is resolved anew wherever it is named, so two uses of it share no id.
// go-mysql-server's own resolver matches columns and aggregates by their lower-cased text, and
// so mixes up those that print alike.
//
// One SELECT becomes this chain of nodes, of which any but the first and last can be absent:
//
//	FROM → WHERE → GROUP BY → HAVING → windows → DISTINCT → ORDER BY → LIMIT → select list
//
// The syntax tree must have been marked by package exact. It is not changed.
package resolve

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	vitess "github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// Names is what the names in a statement can stand for.
type Names struct {
	Catalog sql.Catalog
	// View returns the definition of a view, or nil if the name is not a view's.
	View func(database, name string) (*ast.ViewSpec, error)
	// Arguments are the values of the ? marks, as v1, v2 and so on. Without them, the plan can
	// be looked at but not run.
	Arguments map[string]sql.Expression
}

// Query resolves a query. One that has no LIMIT of its own yields at most limit rows.
func Query(ctx *sql.Context, names Names, statement ast.SelectStatement, limit int64) (sql.Node, error) {
	return run(ctx, names, func(r *resolver, s *scope) sql.Node {
		q := r.query(s, statement)
		node := r.withSources(q.node, q.items)
		if limit < math.MaxInt64 && limitOf(statement) == nil {
			return plan.NewLimit(integer(limit), node)
		}
		return node
	})
}

// View resolves the body of a view, under the view's names for its columns.
func View(ctx *sql.Context, names Names, view *ast.ViewSpec) (sql.Node, error) {
	return run(ctx, names, func(r *resolver, s *scope) sql.Node {
		return r.view(s.database, view, view.ViewName.Name.String()).node
	})
}

// Filter resolves SELECT * FROM table WHERE condition.
func Filter(ctx *sql.Context, names Names, table sql.Table, condition ast.Expr) (sql.Node, error) {
	return run(ctx, names, func(r *resolver, s *scope) sql.Node {
		source := r.scan(nil, table, table.Name())
		return plan.NewFilter(ctx, r.scalar(s.over(source, whereClause), condition), source.node)
	})
}

// resolver works on one statement. Its methods do not return errors: they call fail, which
// unwinds to run.
type resolver struct {
	Names
	ctx *sql.Context
	// stock builds literals, variables and window frames.
	stock *planbuilder.Builder

	lastColumn sql.ColumnId
	lastTable  sql.TableId
	// randomCalls counts the expressions so far whose values are random.
	randomCalls int
}

type failure struct{ err error }

func run(ctx *sql.Context, names Names, work func(*resolver, *scope) sql.Node) (node sql.Node, err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	r := &resolver{Names: names, ctx: ctx, stock: planbuilder.New(ctx, names.Catalog, nil)}
	if names.Arguments != nil {
		r.stock.SetBindingsWithExpr(names.Arguments)
	}
	return work(r, &scope{database: ctx.GetCurrentDatabase()}), nil
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// fail ends the statement with one of MySQL's error numbers.
func fail(code int, format string, args ...any) {
	check(vitess.NewSQLError(code, "", format, args...))
}

func unsupported(format string, args ...any) { fail(mysql.ER_NOT_SUPPORTED_YET, format, args...) }

func (r *resolver) newID() sql.ColumnId {
	if r.lastColumn++; r.lastColumn == math.MaxUint16 {
		fail(mysql.ER_TOO_MANY_FIELDS, "the statement has more than %d columns in all, counting each use of a view or of WITH: "+
			"keep a step in a temporary table", math.MaxUint16-1)
	}
	return r.lastColumn
}

// newField makes a column that is in no table.
func (r *resolver) newField(name string, typ sql.Type, nullable bool) *expression.GetField {
	return expression.NewGetField(int(r.newID()), typ, name, nullable)
}

// named gives an expression a new id. It returns what computes it in a projection, and what reads the result.
func (r *resolver) named(name string, e sql.Expression) (sql.Expression, *expression.GetField) {
	field := r.newField(name, e.Type(r.ctx), e.IsNullable(r.ctx))
	return expression.NewAlias(r.ctx, name, e).WithId(field.Id()), field
}
