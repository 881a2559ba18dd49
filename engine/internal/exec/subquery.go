package exec

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// withSubqueryValues replaces a node's subqueries by their values. The planner has left only subqueries
// that read nothing of the query around them. Once they are constants, a table can use them to skip chunks.
func (r *run) withSubqueryValues(node plan.Node) (plan.Node, error) {
	if !slices.ContainsFunc(plan.Exprs(node), (*expr.Expr).HasSubquery) {
		return node, r.ctx.Err()
	}
	return plan.MapExprs(node, func(e *expr.Expr) *expr.Expr {
		return r.Env.Folded(e.Replace(func(part *expr.Expr) *expr.Expr {
			if part.Op != expr.OpSubquery {
				return nil
			}
			query := part.Query.(*plan.Subquery)
			value, err := r.whole.subqueries.get(query, func() (*expr.Expr, error) { return r.whole.valueOf(query, part.Type) })
			if err != nil { // It fails the query only if a row needs it.
				return expr.Function("failed subquery", part.Type, func([]sqltype.Value) (sqltype.Value, error) { return sqltype.NullValue, err })
			}
			return value
		}))
	}), r.ctx.Err()
}

func (r *run) valueOf(query *plan.Subquery, t sqltype.Type) (*expr.Expr, error) {
	rows, err := r.collectInOrder(r.open(query.Plan))
	if err != nil {
		return nil, err
	}
	defer rows.Free()
	switch {
	case query.Kind == plan.Exists:
		return expr.Bool(rows.Len() > 0), nil
	case rows.Len() == 0:
		return expr.Null(t), nil
	case rows.Len() > 1:
		return nil, plan.ErrManyRows
	}
	var reader spill.Reader
	if _, err := reader.Read(rows.Blocks[0]); err != nil {
		return nil, err
	}
	return expr.Constant(t, reader.Column(0).Value(0).Clone()), nil
}

// shared reads a spool, whose rows are computed when the first reader opens it.
func (r *run) shared(n *plan.Shared) (*stream, error) {
	owner := r.ownerOf(n)
	rows, err := owner.spools.get(n.Spool, func() (*spill.Table, error) {
		rows, err := owner.collectInOrder(owner.open(n.Spool.Input))
		if err == nil {
			owner.onClose(rows.Free)
		}
		return rows, err
	})
	if err != nil {
		return nil, err
	}
	return project(stored(rows, n.Spool.Input.Columns()), plan.Pass(n.Output)), nil
}
