package resolve

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/planner"
)

// scalar resolves an expression that must have one value.
func (r *resolver) scalar(s *scope, syntax ast.Expr) sql.Expression {
	e := r.single(s, syntax)
	if planner.HasRandom(e) {
		r.randomCalls++
	}
	return e
}

func (r *resolver) single(s *scope, syntax ast.Expr) sql.Expression {
	e := r.singleOrRow(s, syntax)
	if types.IsTuple(e.Type(r.ctx)) {
		fail(mysql.ER_OPERAND_COLUMNS, "Operand should contain 1 column(s): %s", ast.String(syntax))
	}
	return e
}

func (r *resolver) singleOrRow(s *scope, syntax ast.Expr) sql.Expression {
	e := r.expr(s, syntax)
	if _, isInterval := e.(*expression.Interval); isInterval {
		fail(mysql.ER_PARSE_ERROR, "an INTERVAL can only be added to or subtracted from a date: %s", ast.String(syntax))
	}
	return e
}

// expr resolves an expression, which can also be a row or an interval. Most operators and
// functions come as marks of package exact, which types them once their operands are resolved.
func (r *resolver) expr(s *scope, syntax ast.Expr) sql.Expression {
	switch e := bare(syntax).(type) {
	case ast.InjectedExpr:
		operands := make([]any, len(e.Children))
		for i, child := range e.Children {
			operands[i] = r.expr(s, child)
		}
		bound, err := e.Expression.WithResolvedChildren(r.ctx, operands)
		check(err)
		return bound.(sql.Expression)
	case *ast.ColName:
		return r.column(s, e)
	case *ast.SQLVal, *ast.NullVal, ast.BoolVal:
		return r.build(e)
	case *ast.UnaryExpr: // A character set's name before a literal. Building it changes the node.
		return r.build(new(*e))
	case *ast.AndExpr:
		return expression.NewAnd(r.single(s, e.Left), r.single(s, e.Right))
	case *ast.OrExpr:
		return expression.NewOr(r.single(s, e.Left), r.single(s, e.Right))
	case *ast.XorExpr:
		return expression.NewXor(r.single(s, e.Left), r.single(s, e.Right))
	case *ast.IsExpr:
		return r.build(&ast.IsExpr{Operator: e.Operator, Expr: resolved(r.single(s, e.Expr))})
	case ast.ValTuple:
		row := make(expression.Tuple, len(e))
		for i, member := range e {
			row[i] = r.singleOrRow(s, member)
		}
		return row
	case *ast.IntervalExpr:
		return expression.NewInterval(r.single(s, e.Expr), e.Unit)
	case *ast.Subquery:
		return r.valueOf(s, e)
	case *ast.ExistsExpr:
		return plan.NewExistsSubquery(r.subquery(s, e.Subquery))
	case *ast.ComparisonExpr:
		if list, ok := e.Right.(*ast.Subquery); ok && e.Operator == ast.InStr {
			return plan.NewInSubquery(r.ctx, r.singleOrRow(s, e.Left), r.subquery(s, list))
		} else if ok && e.Operator == ast.NotInStr {
			return plan.NewNotInSubquery(r.ctx, r.singleOrRow(s, e.Left), r.subquery(s, list))
		}
	case *ast.FuncExpr:
		return r.call(s, e)
	case *ast.GroupConcatExpr:
		return r.groupConcat(s, e)
	}
	unsupported("%s is not supported", ast.String(syntax))
	return nil
}

func (r *resolver) subquery(s *scope, e *ast.Subquery) *plan.Subquery {
	return plan.NewSubquery(r.query(s, e.Select).node, "")
}

// valueOf is the value of a subquery. One of several columns becomes a row of subqueries, one
// for each, so that each member is compared by the rules of its own type.
func (r *resolver) valueOf(s *scope, e *ast.Subquery) sql.Expression {
	randomCalls := r.randomCalls
	whole := r.subquery(s, e)
	columns := planner.Columns(r.ctx, whole.Query)
	if len(columns) == 1 {
		return whole
	}
	if r.randomCalls > randomCalls {
		unsupported("comparing a row with a subquery that has random values is not supported: use IN, or join it")
	}
	row := make(expression.Tuple, len(columns))
	for i, column := range columns {
		row[i] = whole.WithQuery(plan.NewProject(r.ctx, []sql.Expression{column}, whole.Query))
	}
	return row
}

// arguments resolves those of a function.
func (r *resolver) arguments(s *scope, function string, list ast.SelectExprs) []sql.Expression {
	exprs := make([]sql.Expression, len(list))
	for i, argument := range list {
		value, ok := argument.(*ast.AliasedExpr)
		if !ok {
			fail(mysql.ER_PARSE_ERROR, "%s takes expressions, not %s", strings.ToUpper(function), ast.String(argument))
		}
		exprs[i] = r.single(s, value.Expr)
	}
	return exprs
}

// apply binds one of exact's operators or functions.
func (r *resolver) apply(name string, operands ...sql.Expression) sql.Expression {
	e, err := exact.Apply(r.ctx, name, operands...)
	check(err)
	return e
}

// build has go-mysql-server make an expression that names no column. It builds only whole
// statements, so the expression is caught on its way into one.
func (r *resolver) build(e ast.Expr) (built sql.Expression) {
	catcher := ast.InjectedExpr{Children: ast.Exprs{e}, Expression: injected(func(operands []any) sql.Expression {
		built = operands[0].(sql.Expression)
		return integer(0)
	})}
	_, _, err := r.stock.BindOnly(&ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: catcher}}}, "", nil)
	check(err)
	return built
}

// injected puts an expression of ours into a syntax tree.
type injected func(operands []any) sql.Expression

func (i injected) WithResolvedChildren(_ context.Context, operands []any) (any, error) {
	return i(operands), nil
}

// resolved is syntax that stands for an expression.
func resolved(e sql.Expression) ast.Expr {
	return ast.InjectedExpr{Expression: injected(func([]any) sql.Expression { return e })}
}
