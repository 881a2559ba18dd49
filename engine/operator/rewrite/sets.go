package rewrite

import (
	"context"
	"reflect"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Combined names the table function that yields the rows of its one argument,
// a set operation, in MySQL's types.
const Combined = "~combined~"

// selectFrom returns a query that reads a set operation, and takes over its
// ORDER BY and LIMIT. Left in place, the engine would apply OFFSET before the
// sort, and move an inner LIMIT outwards.
func selectFrom(set *ast.SetOp) *ast.Select {
	rows := &ast.TableFuncExpr{
		Name: Combined, Alias: ast.NewTableIdent("combined"), Exprs: ast.SelectExprs{&ast.AliasedExpr{Expr: &ast.Subquery{Select: set}}},
	}
	around := &ast.Select{
		SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: ast.TableExprs{rows},
		With: set.With, OrderBy: set.OrderBy, Limit: set.Limit, Into: set.Into,
	}
	set.With, set.OrderBy, set.Limit, set.Into = nil, nil, nil, nil
	return around
}

// recursiveUnion returns the body of a common table expression if that is a union which names it.
func recursiveUnion(cte *ast.CommonTableExpr) (found *ast.SetOp) {
	subquery, ok := cte.Expr.(*ast.Subquery)
	if !ok {
		return nil
	}
	union, _ := subquery.Select.(*ast.SetOp)
	visit(reflect.ValueOf(union), func(place reflect.Value) bool {
		if table, ok := place.Interface().(ast.TableName); ok && strings.EqualFold(table.Name.String(), cte.As.String()) {
			found = union
		}
		return found == nil
	})
	return found
}

// keepSeedTypes makes the dates of a recursive union keep the type that they
// have in its first query. The engine would promote them all to DATETIME(6).
func keepSeedTypes(union *ast.SetOp) {
	switch seed := union.Left.(type) {
	case *ast.SetOp:
		keepSeedTypes(seed)
	case *ast.Select:
		for _, item := range seed.SelectExprs {
			if item, ok := item.(*ast.AliasedExpr); ok {
				nameColumn(item)
				item.Expr = ast.InjectedExpr{Expression: seedColumn{}, Children: ast.Exprs{item.Expr}}
			}
		}
	}
}

// nameColumn lets a select item that is a column keep its name when it becomes something else.
func nameColumn(item *ast.AliasedExpr) {
	if column, ok := item.Expr.(*ast.ColName); ok && item.As.IsEmpty() {
		item.As = column.Name
	}
}

// seedColumn binds a column of the first query.
type seedColumn struct{}

func (seedColumn) WithResolvedChildren(ctx context.Context, children []any) (any, error) {
	e := children[0].(sql.Expression)
	if _, isDate := e.Type(ctx.(*sql.Context)).(sql.DatetimeType); isDate {
		return &seedDate{expression.UnaryExpressionStub{Child: e}}, nil
	}
	return e, nil
}

// seedDate is a date whose type is promoted to the one it really has.
type seedDate struct{ expression.UnaryExpressionStub }

func (s *seedDate) String() string { return s.Child.String() }

func (s *seedDate) Type(ctx *sql.Context) sql.Type {
	return unpromoted{s.Child.Type(ctx).(sql.DatetimeType)}
}

func (s *seedDate) Eval(ctx *sql.Context, row sql.Row) (any, error) { return s.Child.Eval(ctx, row) }

func (s *seedDate) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	return &seedDate{expression.UnaryExpressionStub{Child: children[0]}}, nil
}

type unpromoted struct{ sql.DatetimeType }

func (u unpromoted) Promote() sql.Type { return u.DatetimeType }
