package session

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// set runs SET. As in MySQL, every value is computed before any variable changes.
func (st *statement) set(p parsed, n *ast.Set) (result, error) {
	system := new(ast.Set)
	var names []string
	var values []*expression.Literal
	for _, assignment := range n.Exprs {
		if assignment.Scope != ast.SetScope_User && !isSystemVariable(assignment.Name.String()) {
			return result{}, newError(mysql.ER_UNKNOWN_SYSTEM_VARIABLE, "Unknown system variable '%s'", assignment.Name)
		}
		if assignment.Scope != ast.SetScope_User && isSetting(assignment.Expr) {
			system.Exprs = append(system.Exprs, assignment)
			continue
		}
		query := &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: assignment.Expr}}}
		if err := exact.Mark(query); err != nil {
			return result{}, err
		}
		row, err := st.onlyRow(p, query, 1)
		if err != nil {
			return result{}, err
		}
		if assignment.Scope == ast.SetScope_User {
			names, values = append(names, assignment.Name.Name.String()), append(values, row[0])
			continue
		}
		assignment.Expr = ast.InjectedExpr{Expression: computed{row[0]}}
		system.Exprs = append(system.Exprs, assignment)
	}
	node, err := st.stockPlan(p, system)
	if err == nil {
		err = st.each(node, func(sql.Row) error { return nil })
	}
	if err == nil {
		err = st.assign(names, values)
	}
	return result{}, err
}

// isSystemVariable is also true for the names that the parser gives to SET NAMES, SET CHARSET and SET TRANSACTION.
func isSystemVariable(name string) bool {
	_, _, known := sql.SystemVariables.GetGlobal(name)
	return known || slices.Contains([]string{"names", "charset", "transaction"}, strings.ToLower(name))
}

// isSetting tells a value that only the variable's type can read, such as ON, DEFAULT or the name of a character set.
func isSetting(value ast.Expr) bool {
	switch value := value.(type) {
	case *ast.SQLVal, *ast.Default, ast.BoolVal:
		return true
	case *ast.ColName:
		return !strings.HasPrefix(ast.String(value), "@")
	}
	return false
}

// computed stands in a statement for a value.
type computed struct{ value sql.Expression }

func (c computed) WithResolvedChildren(context.Context, []any) (any, error) { return c.value, nil }

func isComputed(e ast.Expr) bool {
	_, marked := e.(ast.InjectedExpr)
	return marked
}

// unrounded stands in a statement for its operand, with all its decimals.
type unrounded struct{}

func (unrounded) WithResolvedChildren(_ context.Context, operands []any) (any, error) {
	return exact.Unrounded(operands[0].(sql.Expression)), nil
}

// selectInto runs SELECT … INTO @variable.
func (st *statement) selectInto(p parsed, query ast.SelectStatement) error {
	var names []string
	for _, variable := range query.GetInto().Variables {
		name, isUser := strings.CutPrefix(variable.String(), "@")
		if !isUser || strings.HasPrefix(name, "@") {
			return newError(mysql.ER_SP_UNDECLARED_VAR, "INTO takes user variables, such as @total, and %s is not one", variable.String())
		}
		names = append(names, strings.Trim(name, "`'\""))
	}
	row, err := st.onlyRow(p, query, len(names))
	if err != nil {
		return err
	}
	if row == nil {
		st.ctx.Warn(mysql.ER_SP_FETCH_NO_DATA, "the query has no row, so the variables keep their values")
		return nil
	}
	return st.assign(names, row)
}

func (st *statement) assign(names []string, values []*expression.Literal) error {
	for i, name := range names {
		if err := st.ctx.SetUserVariable(st.ctx, name, values[i].Val, values[i].Typ); err != nil {
			return err
		}
	}
	return nil
}

// onlyRow runs a query of at most one row, and returns its values as variables hold them.
func (st *statement) onlyRow(p parsed, query ast.SelectStatement, columns int) (values []*expression.Literal, _ error) {
	// As in MySQL, a variable keeps all the decimals that were worked out: 1 / 3 has nine.
	if simple, ok := query.(*ast.Select); ok {
		for _, item := range simple.SelectExprs {
			if item, ok := item.(*ast.AliasedExpr); ok && isComputed(item.Expr) {
				item.Expr = ast.InjectedExpr{Expression: unrounded{}, Children: ast.Exprs{item.Expr}}
			}
		}
	}
	node, err := st.plan(p, query, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	schema := node.Schema(st.ctx)
	if len(schema) != columns {
		return nil, newError(mysql.ER_WRONG_NUMBER_OF_COLUMNS_IN_SELECT, "the query has %d columns, for %d variables", len(schema), columns)
	}
	err = st.each(node, func(row sql.Row) error {
		if values != nil {
			return sql.ErrMoreThanOneRow.New()
		}
		for i, v := range row {
			e := asVariable(st.ctx, expression.NewLiteral(v, schema[i].Type))
			held, err := e.Eval(st.ctx, nil)
			if err != nil {
				return err
			}
			typ := e.Type(st.ctx)
			// The variable keeps a guessed collation for statements that would not be warned of it.
			if err := sqltype.CollationOf(typ).Rely(); err != nil {
				return err
			}
			if d, ok := held.(*apd.Decimal); ok && int(-d.Exponent) > sqltype.Fraction(typ) {
				scale := min(int(-d.Exponent), types.DecimalTypeMaxScale)
				held, typ = sqltype.Round(d, scale, apd.RoundHalfUp), sqltype.DecimalType(sqltype.Digits(typ), scale)
			}
			values = append(values, expression.NewLiteral(held, typ))
		}
		return nil
	})
	return values, err
}

// asVariable converts a value to one of the few types that a variable can have. Times, labels and JSON become text.
func asVariable(ctx *sql.Context, e sql.Expression) sql.Expression {
	switch sqltype.ClassOf(e.Type(ctx)) {
	case sqltype.Signed:
		return exact.Cast(ctx, e, types.Int64)
	case sqltype.Unsigned:
		return exact.Cast(ctx, e, types.Uint64)
	case sqltype.Double:
		return exact.Cast(ctx, e, types.Float64)
	case sqltype.Decimal, sqltype.Bytes, sqltype.Null, sqltype.Other:
		return e
	}
	return exact.Text(ctx, e)
}
