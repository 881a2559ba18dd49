package resolve

import (
	"reflect"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/operator/planner"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// same tells whether two expressions are sure to have the same value on every row. Their text
// gives their operators; it does not tell 7 from 7e0, or two columns of one name apart.
func (r *resolver) same(a, b sql.Expression) bool {
	return r.sameOperands(a, b) && a.String() == b.String() && !planner.HasRandom(a)
}

func (r *resolver) sameOperands(a, b sql.Expression) bool {
	if reflect.TypeOf(a) != reflect.TypeOf(b) {
		return false
	}
	switch a := a.(type) {
	case *expression.GetField:
		return a.Id() == b.(*expression.GetField).Id()
	case *plan.Subquery:
		return a == b
	case *expression.Literal:
		other := b.(*expression.Literal)
		if (a.Val == nil) != (other.Val == nil) || sqltype.String(a.Typ, a.Val) != sqltype.String(other.Typ, other.Val) {
			return false
		}
	}
	return slices.EqualFunc(a.Children(), b.Children(), r.sameOperands) && planner.HasType(r.ctx, a, b.Type(r.ctx))
}

// substitute replaces each largest part of e that is one of the old expressions by the new one in its place.
func (r *resolver) substitute(e sql.Expression, old, replacements []sql.Expression) sql.Expression {
	e, err := planner.Replace(r.ctx, e, func(part sql.Expression) (sql.Expression, error) {
		if _, constant := part.(*expression.Literal); !constant {
			if i := slices.IndexFunc(old, func(other sql.Expression) bool { return r.same(part, other) }); i >= 0 {
				return replacements[i], nil
			}
		}
		return nil, r.ctx.Err()
	})
	check(err)
	return e
}
