package frontend

import (
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Text returns the constant for a string that the client wrote, as a literal or as an argument. As in MySQL, it is
// converted from the client's character set to the connection's.
func (c *Compiler) Text(text string) *expr.Expr {
	connection := c.Env.Collation
	switch {
	case connection.IsBinary():
		return expr.BytesLiteral([]byte(c.ClientCharset.EncodeSQL(text)))
	case connection.Charset == c.ClientCharset:
		return expr.Constant(c.Env.TextLiteral(text).Type, connection.FromExact(text))
	case !c.ClientCharset.IsUTF8():
		text = sqltype.CollationByID(c.ClientCharset.Default).FromExact(text).Shown()
	}
	if !connection.Charset.IsUTF8() {
		held, _ := connection.Charset.Decode(nil, connection.Encode(text))
		text = string(held)
	}
	return c.Env.TextLiteral(text)
}

// introduced lowers _latin1'text', which takes the bytes that the client sent as they are.
func (r *resolver) introduced(s *scope, charset string, operand ast.Expr) *expr.Expr {
	if literal, ok := operand.(*ast.SQLVal); ok && literal.Type == ast.StrVal {
		return must(r.Env.Introduce(charset, expr.BytesLiteral([]byte(r.ClientCharset.EncodeSQL(string(literal.Val))))))
	}
	return must(r.Env.Introduce(charset, r.scalar(s, operand)))
}

// asWritten switches to the character sets under which a statement was parsed, since a view keeps those of the session
// that made it. The caller defers the function that it returns.
func (r *resolver) asWritten(s *Statement) (restore func()) {
	current := r.Compiler
	if s.clientCharset != r.ClientCharset || !s.collation.Is(r.Env.Collation) {
		compiler, env := *current, *current.Env
		compiler.Env, compiler.ClientCharset, env.Collation = &env, s.clientCharset, s.collation
		r.Compiler = &compiler
	}
	return func() { r.Compiler = current }
}
