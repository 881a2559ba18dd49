package subquery

import (
	"errors"
	"fmt"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
)

// Working is what a recursive CTE's name stands for inside it: the rows that the last round made.
type Working struct {
	Columns sql.Schema
	rows    []sql.Row
}

func (w *Working) Resolved() bool                 { return true }
func (w *Working) IsReadOnly() bool               { return true }
func (w *Working) String() string                 { return "PreviousRound" }
func (w *Working) Children() []sql.Node           { return nil }
func (w *Working) Schema(*sql.Context) sql.Schema { return w.Columns }

func (w *Working) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return w, nil }

func (w *Working) BuildRowIter(*sql.Context, sql.NodeExecBuilder, sql.Row) (sql.RowIter, error) {
	return tuple.Over(w.rows), nil
}

// Recursive is a recursive CTE: the rows of Seed, then those of Step, run until it makes no more.
type Recursive struct {
	Seed, Step sql.Node
	Working    *Working
	Distinct   bool
}

func (r *Recursive) Resolved() bool                 { return true }
func (r *Recursive) IsReadOnly() bool               { return true }
func (r *Recursive) String() string                 { return tuple.Describe("Recursive", r.Seed, r.Step) }
func (r *Recursive) Children() []sql.Node           { return []sql.Node{r.Seed, r.Step} }
func (r *Recursive) Schema(*sql.Context) sql.Schema { return r.Working.Columns }

func (r *Recursive) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	changed := *r
	changed.Seed, changed.Step = children[0], children[1]
	return &changed, nil
}

func (r *Recursive) BuildRowIter(ctx *sql.Context, b sql.NodeExecBuilder, _ sql.Row) (sql.RowIter, error) {
	setting, err := ctx.GetSessionVariable(ctx, "cte_max_recursion_depth")
	if err != nil {
		return nil, err
	}
	it := &rounds{node: r, builder: b}
	it.limit, _ = tuple.Int(setting)
	if r.Distinct {
		it.seen = tuple.NewCounts(r.Working.Columns)
	}
	it.rows, err = b.Build(ctx, r.Seed, nil)
	return it, err
}

type rounds struct {
	node         *Recursive
	builder      sql.NodeExecBuilder
	rows         sql.RowIter
	round, limit int64
	made         []sql.Row
	seen         *tuple.Counts
	// The accounts of made, and of the round before.
	current, previous budget.Account
}

func (it *rounds) Next(ctx *sql.Context) (sql.Row, error) {
	for it.rows != nil {
		row, err := it.rows.Next(ctx)
		if fault.Ended(err) {
			if err := it.nextRound(ctx); err != nil {
				return nil, err
			}
			continue
		}
		fresh := true
		if err == nil && it.seen != nil {
			fresh, err = it.seen.Add(ctx, row)
		}
		if err != nil {
			return nil, err
		}
		if fresh {
			it.made = append(it.made, row)
			return row, it.current.Add(ctx, budget.RowSize(ctx, row))
		}
	}
	return nil, io.EOF
}

func (it *rounds) nextRound(ctx *sql.Context) error {
	ended := it.rows
	it.rows = nil
	if err := errors.Join(ended.Close(ctx), ctx.Err()); err != nil || len(it.made) == 0 {
		return err
	}
	if it.round++; it.round > it.limit {
		return fmt.Errorf("the recursive query was stopped after %d rounds: raise cte_max_recursion_depth if it needs more", it.limit)
	}
	it.node.Working.rows, it.made = it.made, nil
	it.previous.Release(ctx)
	it.previous.Take(&it.current)
	rows, err := it.builder.Build(ctx, it.node.Step, nil)
	if err == nil {
		it.rows = rows
	}
	return err
}

func (it *rounds) Close(ctx *sql.Context) error {
	it.current.Release(ctx)
	it.previous.Release(ctx)
	if it.seen != nil {
		it.seen.Release(ctx)
	}
	if it.rows == nil {
		return nil
	}
	return it.rows.Close(ctx)
}
