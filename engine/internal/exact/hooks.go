package exact

import (
	"cmp"
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Parser marks what inner parses. Nothing may change the statement afterwards.
func Parser(inner sql.Parser) sql.Parser { return parser{inner} }

type parser struct{ inner sql.Parser }

func (p parser) ParseSimple(query string) (ast.Statement, error) {
	statement, err := p.inner.ParseSimple(forParser(query))
	err = cmp.Or(err, rewrite(statement))
	return statement, err
}

func (p parser) Parse(ctx *sql.Context, query string, multi bool) (ast.Statement, string, string, error) {
	return p.ParseWithOptions(ctx, query, ';', multi, sql.LoadSqlMode(ctx).ParserOptions())
}

func (p parser) ParseWithOptions(ctx context.Context, query string, delimiter rune, multi bool, options ast.ParserOptions) (ast.Statement, string, string, error) {
	statement, parsed, rest, err := p.inner.ParseWithOptions(ctx, forParser(query), delimiter, multi, options)
	err = cmp.Or(err, rewrite(statement))
	return statement, parsed, rest, err
}

func (p parser) ParseOneWithOptions(ctx context.Context, query string, options ast.ParserOptions) (ast.Statement, int, error) {
	statement, _, rest, err := p.ParseWithOptions(ctx, query, ';', true, options)
	return statement, max(len(query)-len(rest), 0), err
}

// rebind is bind for callers outside plan building: a refusal becomes an expression that fails.
func rebind(ctx *sql.Context, name string, exprs []sql.Expression, build func(site) []sql.Expression) (results []sql.Expression) {
	_, err := bind(ctx, name, exprs, func(s site) sql.Expression {
		results = build(s)
		return nil
	})
	for i := 0; err != nil && i < len(results); i++ {
		results[i] = &call{args: exprs[i : i+1], typ: results[i].Type(ctx), scale: -1,
			eval: func(*sql.Context, []sql.Expression, sql.Row) (any, error) { return nil, err }}
	}
	return results
}

func rebindOne(ctx *sql.Context, e sql.Expression, build func(site) sql.Expression) sql.Expression {
	return rebind(ctx, "", []sql.Expression{e}, func(s site) []sql.Expression { return []sql.Expression{build(s)} })[0]
}

// Compile makes the comparisons of a WHERE, ON or HAVING condition exact and
// fast. Until then they are the engine's own nodes, for planners to read.
func Compile(ctx *sql.Context, e sql.Expression) sql.Expression {
	return rebindOne(ctx, e, func(s site) sql.Expression { return s.compileAll(e) })
}

// Number is e as arithmetic reads it: an integer, a DECIMAL or a DOUBLE.
func Number(ctx *sql.Context, e sql.Expression) sql.Expression {
	return rebindOne(ctx, e, func(s site) sql.Expression { return s.as(s.numeric().args[0], numberType(s.numeric().typ(0))) })
}

// Bits is e as a bit operator reads it. A binary string is left as it is.
func Bits(ctx *sql.Context, e sql.Expression) sql.Expression {
	return rebindOne(ctx, e, func(s site) sql.Expression {
		if s = s.numeric(); s.class(0) == sqltype.Bytes {
			return e
		}
		return bitwise(func(a, _ uint64) uint64 { return a })(s)
	})
}

// Text is e as a string function reads it.
func Text(ctx *sql.Context, e sql.Expression) sql.Expression {
	return rebindOne(ctx, e, func(s site) sql.Expression { return s.as(s.args[0], s.collation(s.args[0]).textType()) })
}

// JSON is e as JSON_ARRAY reads it.
func JSON(ctx *sql.Context, e sql.Expression) sql.Expression {
	return rebindOne(ctx, e, func(s site) sql.Expression { return s.as(s.args[0], types.JSON) })
}

// Cast converts e to the type of a column that will hold it, without cutting it to the type's length or range.
func Cast(ctx *sql.Context, e sql.Expression, to sql.Type) sql.Expression {
	return rebindOne(ctx, e, func(s site) sql.Expression { return s.stored(s.args[0], to) })
}

// Comparable converts two expressions to the one type in which MySQL compares them.
func Comparable(ctx *sql.Context, a, b sql.Expression) (sql.Expression, sql.Expression) {
	pair := rebind(ctx, "in", []sql.Expression{a, b}, func(s site) []sql.Expression {
		if !sameType(s.typ(0), s.typ(1)) {
			s.args[0], s.args[1] = s.comparable(s.args[0], s.args[1])
		}
		return s.args
	})
	return pair[0], pair[1]
}

// Unify converts expressions to the one type that a CASE or a UNION of them has.
func Unify(ctx *sql.Context, exprs ...sql.Expression) []sql.Expression {
	return rebind(ctx, "UNION", exprs, func(s site) []sql.Expression {
		t := s.resultType(s.args)
		for i, e := range s.args {
			s.args[i] = s.stored(e, t)
		}
		return s.args
	})
}

// InList recognises subject IN (constants), none of them NULL. They have the subject's type.
func InList(e sql.Expression) (subject sql.Expression, constants []any, ok bool) {
	if c, ok := e.(*call); ok && c.list != nil {
		return c.args[0], c.list, true
	}
	return nil, nil, false
}

func integerLiteral(n int) sql.Expression { return expression.NewLiteral(int64(n), types.Int64) }
