package aggregate

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
)

// A GROUP BY that has one of these calls also yields subtotals. Their first argument is the
// number of a key, from 0.
var (
	rollupKey = &Signature{Name: "rollup_key", Type: func(ctx *sql.Context, args []sql.Expression) sql.Type { return args[1].Type(ctx) }}

	rollupGrouping = &Signature{Name: "rollup_grouping", NotNull: true, Type: Always(types.Int64)}
)

// RollupKey is a call that gives a key, or NULL in a subtotal over it.
func RollupKey(ctx *sql.Context, number int, key sql.Expression) *Call {
	return &Call{signature: rollupKey, Args: []sql.Expression{expression.NewLiteral(int64(number), types.Int64), key}, typ: key.Type(ctx)}
}

// RollupGrouping is a call that gives 1 in a subtotal over a key, and 0 in other rows.
func RollupGrouping(number int) *Call {
	return &Call{signature: rollupGrouping, Args: []sql.Expression{expression.NewLiteral(int64(number), types.Int64)}, typ: types.Int64}
}

// RollsUp tells whether a node is a GROUP BY that yields subtotals.
func RollsUp(n sql.Node) bool {
	grouping, ok := n.(*plan.GroupBy)
	return ok && slices.ContainsFunc(grouping.SelectDeps, isRollupCall)
}

func isRollupCall(e sql.Expression) bool {
	call, ok := e.(*Call)
	return ok && (call.signature == rollupKey || call.signature == rollupGrouping)
}

func (p *Plan) rollupOutput(ctx *sql.Context, call *Call) (output, error) {
	number, err := call.Args[0].Eval(ctx, nil)
	key, ok := tuple.Int(number)
	if err != nil || !ok || key < 0 || key >= int64(len(p.Keys)) {
		return output{}, fmt.Errorf("%s names no key of GROUP BY", call)
	}
	if call.signature == rollupKey {
		return output{fromKey, int(key)}, nil
	}
	return output{fromGrouping, int(key)}, nil
}

// rollUp sorts the groups by key, and puts each subtotal after its groups.
func (g *Groups) rollUp(ctx *sql.Context) error {
	order, groups := g.plan.rollup, g.list
	if err := tuple.Sort(ctx, groups, func(a, b *Group) (int, error) { return order.Compare(a.keys, b.keys) }); err != nil {
		return err
	}
	g.list = nil
	open := make([]*Group, len(order)) // by the number of keys kept
	for i, group := range groups {
		g.list = append(g.list, group)
		for kept := len(open) - 1; kept >= 0; kept-- {
			if open[kept] == nil {
				open[kept] = g.plan.newGroup()
				open[kept].keys, open[kept].plain = group.keys[:kept], group.plain
			}
			if err := g.mergeStates(ctx, open[kept], group); err != nil {
				return err
			}
			if i+1 < len(groups) {
				differs, err := order[:kept].Compare(group.keys, groups[i+1].keys)
				if err != nil {
					return err
				}
				if differs == 0 {
					continue
				}
			}
			g.list, open[kept] = append(g.list, open[kept]), nil
			if err := g.Add(ctx, int64(groupSize+stateSize*len(group.States))); err != nil {
				return err
			}
		}
	}
	return nil
}
