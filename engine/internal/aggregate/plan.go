package aggregate

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
)

// Plan is a compiled GROUP BY. It does not change, so goroutines can share it.
// All its expressions are over the rows of the node's child.
type Plan struct {
	Keys       []sql.Expression
	Aggregates []*Function
	// Plain are the outputs that come from each group's first row.
	Plain []sql.Expression

	key     tuple.Key
	outputs []output
	// rollup orders the keys of a query WITH ROLLUP, and is nil in others.
	rollup tuple.Order
}

// output is one column of the result.
type output struct {
	from source
	// index is into Plan.Aggregates, Plan.Plain or Plan.Keys.
	index int
}

type source int8

const (
	fromAggregate source = iota
	fromPlain
	fromKey
	fromGrouping
)

// NewPlan compiles a node.
func NewPlan(ctx *sql.Context, node *plan.GroupBy) (*Plan, error) {
	keyTypes := tuple.Types(ctx, node.GroupByExprs)
	p := &Plan{key: tuple.NewKey(keyTypes)}
	for _, key := range node.GroupByExprs {
		p.Keys = append(p.Keys, exact.Compile(ctx, key))
	}
	for _, e := range node.SelectDeps {
		out, err := p.addOutput(ctx, e)
		if err != nil {
			return nil, err
		}
		p.outputs = append(p.outputs, out)
	}
	if RollsUp(node) {
		p.rollup = tuple.Ascending(keyTypes)
	}
	return p, nil
}

func (p *Plan) addOutput(ctx *sql.Context, e sql.Expression) (output, error) {
	if call, ok := e.(*Call); ok {
		if isRollupCall(call) {
			return p.rollupOutput(ctx, call)
		}
		f, err := Compile(ctx, call)
		if err == nil && len(p.Keys) == 0 && f.Fixed && !f.AnyScale {
			// Without GROUP BY, MySQL adds quotients before it rounds them.
			f.Args[0] = exact.Unrounded(f.Args[0])
		}
		p.Aggregates = append(p.Aggregates, f)
		return output{fromAggregate, len(p.Aggregates) - 1}, err
	}
	p.Plain = append(p.Plain, e)
	return output{fromPlain, len(p.Plain) - 1}, nil
}

// Mergeable tells whether the rows can be split among several Groups in any way.
func (p *Plan) Mergeable() bool {
	return !slices.ContainsFunc(p.Aggregates, func(f *Function) bool { return f.Ordered })
}
