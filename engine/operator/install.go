// Package operator replaces the engine's relational operators (grouping,
// sorting, DISTINCT, set operations, windows, joins and subqueries) with ones
// that compare values as MySQL does, charge the query's memory budget, stop
// when cancelled, and read the logs once.
//
// An engine needs all three of Parser, Functions and Install.
package operator

import (
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"

	"github.com/binlogsql/binlogsql/engine/aggregate"
	"github.com/binlogsql/binlogsql/engine/exact"
	"github.com/binlogsql/binlogsql/engine/operator/planner"
	"github.com/binlogsql/binlogsql/engine/operator/rewrite"
	"github.com/binlogsql/binlogsql/engine/operator/window"
)

// Parser reads WITH ROLLUP, and rewrites the queries that the engine cannot plan as they are written.
type Parser = rewrite.Parser

// Functions lists the aggregate and window functions, which must shadow the engine's own.
func Functions() (functions []sql.Function) {
	for _, signature := range slices.Concat(aggregate.Signatures(), window.Signatures()) {
		functions = append(functions, signature.Function())
	}
	return functions
}

// Install adds the planning rules and the operators. An execution hook that is
// already there is asked first.
func Install(a *analyzer.Analyzer) {
	declareFunctions()
	planner.Install(a)
	a.Catalog.DbProvider = provider{a.Catalog.DbProvider.(catalog)}
	a.ExecBuilder.PriorityBuilder = &builder{earlier: a.ExecBuilder.PriorityBuilder, children: a.ExecBuilder}
}

// catalog is what Install needs the analyzer's provider to be, and all that it leaves of it.
type catalog interface {
	sql.DatabaseProvider
	sql.FunctionProvider
	sql.TableFunctionProvider
}

type provider struct{ catalog }

func (p provider) TableFunction(ctx *sql.Context, name string) (sql.TableFunction, bool) {
	if name == rewrite.Combined {
		return planner.Combined{}, true
	}
	return p.catalog.TableFunction(ctx, name)
}

// declareFunctions tells the engine which names are aggregates and window
// functions. It has only process-wide hooks for that.
var declareFunctions = sync.OnceFunc(func() {
	also := func(stock func(*sql.Context, string) (bool, error), signatures []*aggregate.Signature) func(*sql.Context, string) (bool, error) {
		return func(ctx *sql.Context, name string) (bool, error) {
			if slices.ContainsFunc(signatures, func(s *aggregate.Signature) bool { return s.Name == name }) {
				return true, nil
			}
			return stock(ctx, name)
		}
	}
	planbuilder.IsAggregateFunc = also(planbuilder.IsAggregateFunc, aggregate.Signatures())
	planbuilder.IsWindowFunc = also(planbuilder.IsWindowFunc, slices.Concat(aggregate.Signatures(), window.Signatures()))
})

type builder struct {
	earlier, children sql.NodeExecBuilder
}

// Build returns nil for a node that it leaves to the engine.
func (b *builder) Build(ctx *sql.Context, node sql.Node, outer sql.Row) (sql.RowIter, error) {
	if b.earlier != nil {
		if rows, err := b.earlier.Build(ctx, node, outer); rows != nil || err != nil {
			return rows, err
		}
	}
	switch n := node.(type) {
	case *plan.Filter:
		return b.filter(ctx, n.Expression, n.Child, outer)
	case *plan.Having:
		return b.filter(ctx, n.Cond, n.Child, outer)
	case *plan.GroupBy:
		return b.group(ctx, n, outer)
	case *plan.Sort:
		return b.sort(n, outer), nil
	case *plan.TopN:
		return b.top(ctx, n, outer)
	case *plan.Distinct:
		rows, err := b.children.Build(ctx, n.Child, outer)
		return distinct(n.Schema(ctx), rows), err
	case *plan.SetOp:
		return b.setOperation(ctx, n, outer)
	case *plan.Window:
		return window.Rows(b.children, n, outer), nil
	}
	return nil, nil
}

// filter compiles its condition only now, since planning reads the comparisons in it.
func (b *builder) filter(ctx *sql.Context, condition sql.Expression, child sql.Node, outer sql.Row) (sql.RowIter, error) {
	rows, err := b.children.Build(ctx, child, outer)
	if err != nil {
		return nil, err
	}
	return plan.NewFilterIter(exact.Compile(ctx, condition), rows), nil
}
