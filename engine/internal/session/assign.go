package session

import (
	"context"
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// set runs SET. As in MySQL, every value is computed before any variable changes.
func (st *statement) set(p *frontend.Statement, n *ast.Set) (err error) {
	state := st.session.state
	system, charsets, autocommitted := new(ast.Set), state.charsets, state.autocommits()
	var names []string
	var values []*expr.Expr
	for _, assignment := range n.Exprs {
		if setsCharset(assignment) {
			if charsets, err = st.assignCharset(charsets, p, assignment); err != nil {
				return err
			}
			continue
		}
		isUser := assignment.Scope == ast.SetScope_User
		if !isUser && !isSystemVariable(assignment.Name.String()) {
			return unknownVariable(assignment.Name.String())
		}
		if !isUser && isSetting(assignment.Expr) {
			system.Exprs = append(system.Exprs, assignment)
			continue
		}
		value, err := st.evaluate(p, assignment.Expr)
		if err != nil {
			return err
		}
		if isUser {
			names, values = append(names, assignment.Name.Name.String()), append(values, value)
			continue
		}
		literal := expression.NewLiteral(bridge.SQLValue(value.Type, value.Value, st.env.Zone), bridge.SQLType(value.Type))
		assignment.Expr = ast.InjectedExpr{Expression: computed{literal}}
		system.Exprs = append(system.Exprs, assignment)
	}
	if len(system.Exprs) > 0 {
		if _, err := st.runStock(p, system); err != nil {
			return err
		}
	}
	state.charsets = charsets
	if state.autocommits() && !autocommitted {
		state.transaction = 0
	}
	return st.assign(names, values)
}

// isSystemVariable is also true for the name that the parser gives to SET TRANSACTION.
func isSystemVariable(name string) bool {
	_, _, known := sql.SystemVariables.GetGlobal(name)
	return known || strings.EqualFold(name, "transaction")
}

// isSetting tells a value that only the variable's type can read, such as ON, DEFAULT or the name of an SQL mode.
func isSetting(value ast.Expr) bool {
	switch value := value.(type) {
	case *ast.SQLVal:
		return value.Type != ast.ValArg
	case *ast.Default, ast.BoolVal:
		return true
	case *ast.ColName:
		return !strings.HasPrefix(ast.String(value), "@")
	}
	return false
}

// computed stands in a statement for a value.
type computed struct{ value sql.Expression }

func (c computed) WithResolvedChildren(context.Context, []any) (any, error) { return c.value, nil }

// selectInto runs SELECT … INTO @variable.
func (st *statement) selectInto(p *frontend.Statement, query ast.SelectStatement) error {
	var names []string
	for _, variable := range query.GetInto().Variables {
		name, isUser := strings.CutPrefix(variable.String(), "@")
		if !isUser || strings.HasPrefix(name, "@") {
			return newError(mysql.ER_SP_UNDECLARED_VAR, "INTO takes user variables, such as @total, and %s is not one", variable.String())
		}
		names = append(names, strings.Trim(name, "`'\""))
	}
	lowered, err := st.lower(p, query, math.MaxInt64)
	if err != nil {
		return err
	}
	if len(lowered.Columns) != len(names) {
		return newError(mysql.ER_WRONG_NUMBER_OF_COLUMNS_IN_SELECT, "the query has %d columns, for %d variables", len(lowered.Columns), len(names))
	}
	row, err := st.onlyRow(lowered)
	if err != nil {
		return err
	}
	if row == nil {
		st.env.Warn(mysql.ER_SP_FETCH_NO_DATA, "the query has no row, so the variables keep their values")
		return nil
	}
	return st.assign(names, row)
}

// evaluate computes an expression that is part of the statement p, as a variable would hold it.
func (st *statement) evaluate(p *frontend.Statement, e ast.Expr) (*expr.Expr, error) {
	lowered, err := await(st, func() (*frontend.Result, error) { return st.compiler.Value(p, e) })
	if err != nil {
		return nil, err
	}
	row, err := st.onlyRow(lowered)
	if err != nil {
		return nil, err
	}
	return st.asVariable(row[0])
}

// onlyRow runs a query of at most one row, and returns that as constants.
func (st *statement) onlyRow(lowered *frontend.Result) (row []*expr.Expr, _ error) {
	q, err := st.plan(lowered)
	if err != nil {
		return nil, err
	}
	err = q.each(func(columns []*vector.Vector, rows []int32) error {
		if row != nil || len(rows) > 1 {
			return newError(mysql.ER_TOO_MANY_ROWS, "Result consisted of more than one row")
		}
		row = constantsAt(q.plan.Columns(), columns, rows[0])
		return nil
	})
	return row, err
}

// constantsAt copies a row of the vectors.
func constantsAt(described []*expr.Column, columns []*vector.Vector, row int32) []*expr.Expr {
	constants := make([]*expr.Expr, len(columns))
	for i, column := range columns {
		constants[i] = expr.Constant(described[i].Type, column.Value(row).Clone())
	}
	return constants
}

// assign sets a user variable for each name.
func (st *statement) assign(names []string, values []*expr.Expr) error {
	for i, name := range names {
		value, err := st.asVariable(values[i])
		if err != nil {
			return err
		}
		if err := st.session.state.setUserVariable(name, value, st.unseenWarnings()); err != nil {
			return err
		}
	}
	return nil
}

// asVariable computes the constant that a variable holds for a value.
func (st *statement) asVariable(e *expr.Expr) (_ *expr.Expr, err error) {
	if e, err = frontend.AsVariable(st.env, e); err != nil {
		return nil, err
	}
	// The variable keeps a guessed collation for statements that would not be warned of it.
	if err := e.Type.Collation().Rely(); err != nil {
		return nil, err
	}
	value, err := e.Evaluate()
	return expr.Constant(e.Type.AsColumn(), value.Clone()), err
}
