package exact

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// Comparison recognises =, <, <=, > and >= in a compiled condition. The operands have one type.
func Comparison(e sql.Expression) (operator string, left, right sql.Expression, ok bool) {
	if c, ok := e.(*call); ok && len(c.args) == 2 {
		switch c.name {
		case "=", "<", "<=", ">", ">=":
			return c.name, c.args[0], c.args[1], true
		}
	}
	return "", nil, nil, false
}

// Converted recognises an implicit conversion, and returns its operand.
func Converted(e sql.Expression) (operand sql.Expression, ok bool) {
	if c, ok := e.(*call); ok && c.name == "" {
		return c.args[0], true
	}
	return nil, false
}

// Folded is e with a literal for each call whose value is the same throughout
// the statement. A call that fails is left to fail when it is evaluated.
func Folded(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	folded, _, err := transform.Expr(ctx, e, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		if c, ok := e.(*call); ok && columnless(ctx, c) {
			if v, err := c.Eval(ctx, nil); err == nil {
				return expression.NewLiteral(v, c.typ), transform.NewTree, nil
			}
		}
		return e, transform.SameTree, nil
	})
	return folded, err
}
