package exact

import "github.com/dolthub/go-mysql-server/sql"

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
