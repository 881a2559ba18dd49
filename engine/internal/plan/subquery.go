package plan

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/dolthub/vitess/go/mysql"
)

// ErrManyRows is the error of a Scalar subquery that has more than one row.
var ErrManyRows = mysql.NewSQLError(mysql.ERSubqueryNo1Row, mysql.SSWrongNumberOfColumns, "the subquery returned more than 1 row: use IN, an aggregate or LIMIT 1")

// SubqueryKind is what a subquery's rows are asked for.
type SubqueryKind uint8

const (
	// Scalar is the one column of the one row, or NULL if there is none.
	Scalar SubqueryKind = iota
	// Exists is whether there is a row.
	Exists
	// Any is true if some row passes all Tests, and otherwise NULL if some row fails none. IN is = ANY.
	Any
)

// Subquery is a query inside an expression. Of the queries around it, it reads only its Parameters,
// whose values are the Args of the expression.
type Subquery struct {
	Kind       SubqueryKind
	Plan       Node
	Parameters []*expr.Column
	// Tests compare a column of Plan with a parameter or a constant.
	Tests []*expr.Expr
}

func (q *Subquery) String() string {
	return [...]string{"(subquery)", "exists(subquery)", "any(subquery)"}[q.Kind]
}

// NewSubquery returns the expression for a query, which may read columns of the queries around it. An Any
// has a test for each of the query's columns, which compares that column with an operand.
func NewSubquery(kind SubqueryKind, query Node, tests ...*expr.Expr) *expr.Expr {
	q := &Subquery{Kind: kind, Plan: query, Parameters: OuterReads(query)}
	e := &expr.Expr{Op: expr.OpSubquery, Type: sqltype.Boolean, Nullable: kind != Exists, Query: q, Args: Read(q.Parameters), Volatile: IsVolatile(query)}
	if kind == Scalar {
		e.Type = query.Columns()[0].Type
	}
	own := SetOf(query.Columns())
	for _, test := range tests {
		q.Tests = append(q.Tests, test.Replace(func(part *expr.Expr) *expr.Expr {
			if own.Touches(part) || part.Op == expr.OpConstant {
				return nil
			}
			at := slices.IndexFunc(e.Args, func(arg *expr.Expr) bool { return expr.Equal(arg, part) })
			if at < 0 {
				at, e.Args, q.Parameters = len(e.Args), append(e.Args, part), append(q.Parameters, Compute(part.String(), part).Column)
			}
			return q.Parameters[at].Read()
		}))
	}
	return e
}
