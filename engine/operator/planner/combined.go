package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/exact"
)

// Combined is the table function through which queries read a set operation,
// which is its argument. Read directly, the operation would have the engine's
// guess at its types, and the expressions around it would be bound to those.
type Combined struct{ sql.TableFunction }

// NewInstance is the only method that the engine calls.
func (Combined) NewInstance(ctx *sql.Context, _ sql.Database, args []sql.Expression) (sql.Node, error) {
	if len(args) != 1 || !isSubquery(args[0]) {
		return nil, sql.ErrUnsupportedSyntax.New("a table function of one subquery was expected")
	}
	query := args[0].(*plan.Subquery)
	schema := query.Query.Schema(ctx).Copy()
	for i, e := range outputs(ctx, query.Query) {
		schema[i].Type = e.Type(ctx)
	}
	return plan.NewSubqueryAlias("", query.QueryString, &retyped{query.Query, schema}), nil
}

// retyped stands in for a set operation until adopt.
type retyped struct {
	sql.Node
	schema sql.Schema
}

func (r *retyped) Schema(*sql.Context) sql.Schema { return r.schema }

// outputs gives for each of a node's columns an expression from which to tell
// its type and collation: a literal, unlike a column, yields to the other side's.
func outputs(ctx *sql.Context, node sql.Node) (exprs []sql.Expression) {
	switch n := node.(type) {
	case *plan.Project:
		for _, e := range n.Projections {
			exprs = append(exprs, unaliased(e))
		}
		return exprs
	case *plan.SetOp:
		return unified(ctx, withoutUnionCasts(n.Left()), withoutUnionCasts(n.Right()))
	}
	return positional(ctx, node)
}

func unified(ctx *sql.Context, left, right sql.Node) []sql.Expression {
	exprs := outputs(ctx, left)
	for i, other := range outputs(ctx, right) {
		if t := other.Type(ctx); types.IsEnum(t) || types.IsSet(t) {
			other = exact.Text(ctx, other) // Even one ENUM with itself gives text.
		}
		if !hasType(ctx, exprs[i], other.Type(ctx)) {
			exprs[i] = exact.Unify(ctx, exprs[i], other)[0]
		}
	}
	return exprs
}

// withoutUnionCasts drops the lossy casts that the engine puts over a side of a
// set operation; bind adds exact ones. An alias from the query's text would have an id.
func withoutUnionCasts(side sql.Node) sql.Node {
	project, ok := side.(*plan.Project)
	if ok && slices.ContainsFunc(project.Projections, func(e sql.Expression) bool {
		alias, ok := e.(*expression.Alias)
		return ok && alias.Id() == 0 && !alias.Unreferencable()
	}) {
		return project.Child
	}
	return side
}
