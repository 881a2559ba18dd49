// Package planner turns a resolved query into a plan that suits large, streamed tables.
// It works in three steps over the whole statement:
//
//	placeFilters  moves filters down, and orders joins
//	prune         drops unused columns
//	bind          finds each column's place in its row, and picks join and subquery operators
package planner

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// Planner plans queries.
type Planner struct {
	// Builder runs the plans of subqueries.
	Builder sql.NodeExecBuilder
	// Narrow, if set, is shown each condition that stands directly on a table. It returns a
	// table that may leave out rows which fail it.
	Narrow func(ctx *sql.Context, table *plan.ResolvedTable, condition sql.Expression) (sql.Node, error)
}

// Plan returns a plan that serves for one run.
func (p Planner) Plan(ctx *sql.Context, query sql.Node) (sql.Node, error) {
	query, err := placeFilters(ctx, query, nil)
	if err != nil {
		return nil, err
	}
	if query, err = prune(ctx, query, nil); err != nil {
		return nil, err
	}
	b := &binder{Planner: p, ctx: ctx, reach: math.MaxInt}
	return b.node(query)
}
