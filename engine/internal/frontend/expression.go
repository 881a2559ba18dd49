package frontend

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// condition lowers an expression that is used as a truth value. The result has an integer type.
func (r *resolver) condition(s *scope, syntax ast.Expr) *expr.Expr {
	return must(r.Env.Truth(r.scalar(s, syntax)))
}

// scalar lowers an expression that must be one value, and not a row such as (a, b).
func (r *resolver) scalar(s *scope, syntax ast.Expr) *expr.Expr {
	e := r.scalarOrRow(s, syntax)
	checkOperandColumns(width(e), 1)
	return e
}

func width(e *expr.Expr) int { return max(len(e.Fields()), 1) }

func checkOperandColumns(got, want int) {
	if got != want {
		fail(mysql.ER_OPERAND_COLUMNS, "Operand should contain %d column(s), and has %d", want, got)
	}
}

// scalars lowers the operands of one operator, each of which must be one value.
func (r *resolver) scalars(s *scope, syntax ...ast.Expr) []*expr.Expr {
	operands := r.scalarsOrRows(s, syntax...)
	for _, e := range operands {
		checkOperandColumns(width(e), 1)
	}
	return operands
}

func (r *resolver) scalarsOrRows(s *scope, syntax ...ast.Expr) []*expr.Expr {
	operands := make([]*expr.Expr, len(syntax))
	for i, e := range syntax {
		operands[i], s = r.scalarOrRow(s, e), s.skippable()
	}
	return operands
}

func (r *resolver) scalarOrRow(s *scope, syntax ast.Expr) *expr.Expr {
	defer r.descend(1)()
	e := r.expression(s, bare(syntax))
	// Under ROLLUP, any part of an expression may turn out to be a key of GROUP BY, and a key is NULL in a subtotal.
	if s.block != nil && s.block.rollup && e.Op == expr.OpCall && !e.Nullable {
		e = new(*e)
		e.Nullable = true
	}
	return e
}

// bare strips the parentheses and unary plus signs around an expression, since they do not change its value.
func bare(e ast.Expr) ast.Expr {
	for {
		if enclosed, ok := e.(*ast.ParenExpr); ok {
			e = enclosed.Expr
		} else if signed, ok := e.(*ast.UnaryExpr); ok && signed.Operator == ast.UPlusStr {
			e = signed.Expr
		} else if row, ok := e.(ast.ValTuple); ok && len(row) == 1 {
			e = row[0]
		} else {
			return e
		}
	}
}

func (r *resolver) expression(s *scope, syntax ast.Expr) *expr.Expr {
	switch e := syntax.(type) {
	case *ast.ColName:
		return r.column(s, e)
	case *ast.SQLVal:
		return r.literal(e)
	case *ast.NullVal:
		return null()
	case ast.BoolVal:
		return expr.Bool(bool(e))
	case ast.ValTuple:
		return expr.Row(r.scalarsOrRows(s, e...)...)
	case *ast.Subquery:
		return r.subqueryValue(s, e)
	case *ast.ExistsExpr:
		return r.exists(s, e.Subquery)
	case *ast.GroupConcatExpr:
		return r.groupConcat(s, e)
	case *ast.FuncExpr:
		if tag, args := tagOf(e); tag != "" {
			return r.tagged(s, tag, args)
		}
		return r.call(s, e)
	}
	return r.operator(s, syntax)
}

func null() *expr.Expr { return expr.Null(sqltype.Type{}) }

func (r *resolver) literal(literal *ast.SQLVal) *expr.Expr {
	text := string(literal.Val)
	switch literal.Type {
	case ast.StrVal:
		return r.Text(text)
	case ast.IntVal, ast.FloatVal:
		return must(expr.NumberLiteral(text))
	case ast.HexNum, ast.HexVal:
		digits := strings.TrimPrefix(text, "0x")
		return expr.HexLiteral(must(hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)))
	case ast.BitVal:
		number, _ := new(big.Int).SetString("0"+text, 2) // The parser has let only bits through.
		return expr.HexLiteral(number.FillBytes(make([]byte, (len(text)+7)/8)))
	}
	// The rewrite names the ? marks :v1, :v2 and so on.
	number, err := strconv.Atoi(strings.TrimPrefix(text, ":v"))
	if err != nil {
		failMisplaced()
	}
	if number > len(r.Arguments) {
		return null()
	}
	return r.Arguments[number-1]
}

// isUnbound tells whether a literal is a ? mark that has no value yet.
func (r *resolver) isUnbound(literal *ast.SQLVal) bool {
	return literal.Type == ast.ValArg && r.Arguments == nil
}

// tagged lowers a tagged call (see rewrite.go) that is an expression by itself: a variable, or a literal of a date or a
// time.
func (r *resolver) tagged(s *scope, tag string, args []ast.Expr) *expr.Expr {
	text := func(i int) string { return string(args[i].(*ast.SQLVal).Val) }
	switch tag {
	case tagUser:
		return r.userVariable(s, text(0))
	case tagSystem:
		return r.systemVariable(text(0))
	case tagLiteral:
		return must(r.Env.TemporalLiteral(text(0), text(1)))
	case tagODBCLiteral:
		// As in MySQL, an ODBC literal that is no valid date or time is an ordinary string.
		if e, err := r.Env.TemporalLiteral(text(0), text(1)); err == nil {
			return e
		}
		return r.Env.TextLiteral(text(1))
	case tagOperator:
		fail(mysql.ER_PARSE_ERROR, "syntax error at %s: put the comparison or test before it in parentheses", strings.ToUpper(text(0)))
	}
	failMisplaced()
	return nil
}

// failMisplaced reports a tagged call in a position where MySQL would not accept the original syntax. The parser cannot
// catch that, since it sees an ordinary call.
func failMisplaced() {
	fail(mysql.ER_PARSE_ERROR, "syntax error: ANY, ALL, :=, ROLLUP, RETURNING, ON EMPTY or ON ERROR is where it cannot stand")
}
