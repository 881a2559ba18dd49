// Package exact stands in for engine/exact.
package exact

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/tables/sqltype"
)

type cast struct {
	sql.Expression
	to sql.Type
}

func (c *cast) Type(*sql.Context) sql.Type { return c.to }
func (c *cast) Children() []sql.Expression { return []sql.Expression{c.Expression} }
func (c *cast) WithChildren(_ *sql.Context, e ...sql.Expression) (sql.Expression, error) {
	return &cast{e[0], c.to}, nil
}

func (c *cast) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	v, err := c.Expression.Eval(ctx, row)
	if v == nil || err != nil {
		return nil, err
	}
	if sqltype.ClassOf(c.to) == sqltype.Chars {
		return sqltype.String(c.Expression.Type(ctx), v), nil
	}
	v, _, err = c.to.Convert(ctx, v)
	return v, err
}

func Cast(ctx *sql.Context, e sql.Expression, t sql.Type) sql.Expression {
	if e.Type(ctx).Equals(t) {
		return e
	}
	return &cast{e, t}
}

func Compile(_ *sql.Context, e sql.Expression) sql.Expression { return e }

func Number(ctx *sql.Context, e sql.Expression) sql.Expression {
	if sqltype.ClassOf(e.Type(ctx)).Numeric() {
		return e
	}
	return expression.NewConvert(e, expression.ConvertToDouble)
}

func Text(ctx *sql.Context, e sql.Expression) sql.Expression {
	if types.IsText(e.Type(ctx)) {
		return e
	}
	return Cast(ctx, e, types.LongText)
}

func JSON(_ *sql.Context, e sql.Expression) sql.Expression { return e }

func Unify(ctx *sql.Context, e ...sql.Expression) []sql.Expression {
	t := types.GeneralizeTypes(e[0].Type(ctx), e[1].Type(ctx))
	return []sql.Expression{Cast(ctx, e[0], t), Cast(ctx, e[1], t)}
}

func Comparable(ctx *sql.Context, a, b sql.Expression) (sql.Expression, sql.Expression) {
	if sqltype.ClassOf(a.Type(ctx)).Integral() && sqltype.ClassOf(b.Type(ctx)).Integral() {
		return a, b
	}
	both := Unify(ctx, a, b)
	return both[0], both[1]
}
