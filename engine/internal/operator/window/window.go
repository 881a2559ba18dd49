// Package window computes window functions.
package window

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// entry is one row on its way through the operator.
type entry struct {
	in, out sql.Row
	// keys are the values of the current window's PARTITION BY, then of its ORDER BY.
	keys []any
}

// partition is rows that share PARTITION BY, in the order of ORDER BY.
type partition struct {
	entries []*entry
	// peers has for each row the span of the rows that ORDER BY does not tell from it.
	peers []span
	// firstOrderKey is where the values of ORDER BY start in an entry's keys.
	firstOrderKey int
	column        int // of the output that is being filled
	account       *budget.Account
}

// span is the rows from start up to end.
type span struct{ start, end int }

// filler computes one function's column for a partition.
type filler func(ctx *sql.Context, p *partition) error

// Rows runs a window node. As in MySQL, the rows come out in the order of the last window.
func Rows(b sql.NodeExecBuilder, node *plan.Window, outer sql.Row) sql.RowIter {
	return tuple.Blocking(func(ctx *sql.Context, account *budget.Account) (sql.RowIter, error) {
		calls := make([]*aggregate.Call, len(node.SelectExprs))
		for i, e := range node.SelectExprs {
			calls[i], _ = e.(*aggregate.Call)
		}
		var entries []*entry
		err := tuple.Each(ctx, b, node.Child, outer, func(row sql.Row) (err error) {
			e := &entry{in: row, out: make(sql.Row, len(calls))}
			for i := 0; i < len(calls) && err == nil; i++ {
				if calls[i] == nil {
					e.out[i], err = node.SelectExprs[i].Eval(ctx, row)
				}
			}
			if entries = append(entries, e); err != nil {
				return err
			}
			return account.Add(ctx, budget.RowSize(ctx, row)+int64(budget.MapEntry+24*len(calls)))
		})
		for column := 0; column < len(calls) && err == nil; column++ {
			if calls[column] != nil {
				err = computeWindow(ctx, entries, calls, calls[column].Window(), account)
			}
		}
		var rows []sql.Row
		var watch tuple.Watch
		for i := 0; i < len(entries) && err == nil; i++ {
			rows, err = append(rows, entries[i].out), watch.Check(ctx)
		}
		return tuple.Over(rows), err
	})
}

// computeWindow fills the columns of all the calls whose windows have this one's name, and so its order, and clears those calls.
func computeWindow(ctx *sql.Context, entries []*entry, calls []*aggregate.Call, window *sql.WindowDefinition, account *budget.Account) (err error) {
	fillers := make([]filler, len(calls))
	for column, call := range calls {
		if call != nil && call.Window().Name == window.Name {
			if fillers[column], err = newFiller(ctx, call); err != nil {
				return err
			}
			calls[column] = nil
		}
	}
	var keysAccount budget.Account
	defer keysAccount.Release(ctx)
	order, err := sortEntries(ctx, entries, window, &keysAccount)
	p := partition{firstOrderKey: len(window.PartitionBy), account: account}
	for len(entries) > 0 && err == nil {
		if entries, err = p.takeFirst(ctx, entries, order); err != nil {
			return err
		}
		for column := 0; column < len(fillers) && err == nil; column++ {
			if p.column = column; fillers[column] != nil {
				err = fillers[column](ctx, &p)
			}
		}
	}
	return err
}

func sortEntries(ctx *sql.Context, entries []*entry, window *sql.WindowDefinition, account *budget.Account) (_ tuple.Order, err error) {
	keys := slices.Concat(window.PartitionBy, window.OrderBy.ToExpressions())
	order := append(tuple.Ascending(tuple.Types(ctx, window.PartitionBy)), tuple.NewOrder(ctx, window.OrderBy)...)
	for i, key := range keys {
		keys[i] = exact.Compile(ctx, key)
	}
	for _, e := range entries {
		if e.keys, err = tuple.Evaluate(ctx, slices.Grow(e.keys[:0], len(keys)), keys, e.in); err != nil {
			return nil, err
		}
		if err := account.Add(ctx, budget.RowSize(ctx, e.keys)); err != nil {
			return nil, err
		}
	}
	return order, tuple.Sort(ctx, entries, func(a, b *entry) (int, error) { return order.Compare(a.keys, b.keys) })
}

// takeFirst makes p the first partition of sorted entries, and returns the rest.
func (p *partition) takeFirst(ctx *sql.Context, entries []*entry, order tuple.Order) (rest []*entry, _ error) {
	var watch tuple.Watch
	p.peers = p.peers[:0]
	for end, ended := 1, false; !ended; end++ {
		var c int
		err := watch.Check(ctx)
		if ended = end == len(entries); !ended && err == nil {
			if c, err = order.Compare(entries[end-1].keys, entries[end].keys); c != 0 && err == nil {
				var apart int
				apart, err = order[:p.firstOrderKey].Compare(entries[end-1].keys, entries[end].keys)
				ended = apart != 0
			}
		}
		if err != nil {
			return nil, err
		}
		for peers := (span{len(p.peers), end}); (ended || c != 0) && len(p.peers) < end; {
			p.peers = append(p.peers, peers)
		}
	}
	p.entries = entries[:len(p.peers)]
	return entries[len(p.peers):], ctx.Err()
}

// each sets the current column of every row.
func (p *partition) each(ctx *sql.Context, value func(row int) (any, error)) error {
	for i, e := range p.entries {
		v, err := value(i)
		if err == nil {
			err = p.account.Add(ctx, budget.ValueSize(ctx, v))
		}
		if err != nil {
			return err
		}
		e.out[p.column] = v
	}
	return nil
}
