package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/operator/subquery"
)

func (b *binder) recursive(n *plan.RecursiveCte) (sql.Node, error) {
	seed, err := b.input(n.Left())
	if err != nil {
		return nil, err
	}
	working := &subquery.Working{Columns: n.Schema(b.ctx)}
	step, err := b.within(&scope{working: working}, n.Right())
	rounds := &subquery.Recursive{Seed: b.kept(seed, n), Step: step, Working: working, Distinct: n.Union().Distinct}
	// The aliases here and in working keep the ids by which the columns are read.
	return plan.NewTableAlias(n.Name(), rounds).WithColumns(n.Columns()), err
}

func (b *binder) working(n *plan.RecursiveTable) (sql.Node, error) {
	for depth, around := range slices.Backward(b.scopes) {
		if around.working != nil {
			b.reach = min(b.reach, depth)
			return plan.NewTableAlias(n.Name(), around.working).WithColumns(n.Columns()), nil
		}
		around.volatile = true
	}
	return nil, sql.ErrTableNotFound.New(n.Name())
}
