package exact

import (
	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// These serve package resolve, which makes some expressions that a query does not spell out.

// Mark marks the operators and functions of a statement that Parser has not read.
func Mark(statement ast.Statement) error { return rewrite(statement) }

// Apply binds a function, an arithmetic operator, or = as it would be in WHERE.
func Apply(ctx *sql.Context, name string, operands ...sql.Expression) (sql.Expression, error) {
	if name == "=" {
		return bind(ctx, name, operands, comparison)
	}
	return bind(ctx, name, operands, functions()[name].build)
}

// Operand gives a literal the type that it has in MySQL. It returns other expressions as they are.
func Operand(e sql.Expression) sql.Expression { return operand(e) }

// CommonType is the type of a CASE or a UNION of the expressions.
func CommonType(ctx *sql.Context, exprs ...sql.Expression) (t sql.Type, err error) {
	_, err = bind(ctx, "UNION", exprs, func(s site) sql.Expression {
		t = s.resultType(s.args)
		return nil
	})
	return t, err
}

// Document is e as a JSON function reads its first argument.
func Document(ctx *sql.Context, function string, e sql.Expression) (sql.Expression, error) {
	return bind(ctx, function, []sql.Expression{e}, func(s site) sql.Expression { return s.documents(0).args[0] })
}
