package aggregate

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

type count int64

func startCount(_ *sql.Context, f *Function) error {
	f.Fixed, f.AnyScale, f.newState = true, true, func() State { return new(count) }
	return nil
}

func (c *count) AddFixed(_, n int64) { *c += count(n) }

func (c *count) add(_ *sql.Context, _ *Workspace, _ []any, n int64) error {
	*c += count(n)
	return nil
}

func (c *count) Merge(_ *sql.Context, _ *Workspace, later State) error {
	*c += *later.(*count)
	return nil
}

func (c *count) Result(*sql.Context) (any, error) { return int64(*c), nil }

// distinct gathers the different arguments, and gives them to the plain
// function when asked for the result: in their own order, as MySQL does.
type distinct struct {
	*distinctRule
	seen map[string][]any
}

type distinctRule struct {
	key   tuple.Key
	order tuple.Order
	// plain is nil for COUNT, which needs no values.
	plain func() State
}

func makeDistinct(ctx *sql.Context, f *Function) {
	types := tuple.Types(ctx, f.Args[:f.required])
	rule := &distinctRule{key: tuple.NewKey(types), order: tuple.Ascending(types)}
	if f.call.signature.Name != "count" {
		rule.plain = f.newState
	}
	f.Fixed, f.newState = false, func() State { return &distinct{distinctRule: rule} }
}

func (d *distinct) add(ctx *sql.Context, w *Workspace, args []any, _ int64) (err error) {
	if w.bytes, err = d.key.Append(w.bytes[:0], args); err != nil {
		return err
	}
	if _, ok := d.seen[string(w.bytes)]; ok {
		return nil
	}
	var kept []any
	if d.plain != nil {
		kept = append(kept, args...)
	}
	return d.keep(ctx, w, string(w.bytes), kept)
}

func (d *distinct) keep(ctx *sql.Context, w *Workspace, key string, args []any) error {
	size := budget.MapEntry + int64(len(key)) + budget.RowSize(ctx, args)
	if d.seen == nil {
		d.seen = map[string][]any{}
		size += 4 * budget.MapEntry // The smallest map has eight slots.
	}
	d.seen[key] = args
	return w.Add(ctx, size)
}

func (d *distinct) Merge(ctx *sql.Context, w *Workspace, later State) error {
	for key, args := range later.(*distinct).seen {
		if _, ok := d.seen[key]; ok {
			continue
		}
		if err := d.keep(ctx, w, key, args); err != nil {
			return err
		}
	}
	return nil
}

func (d *distinct) Result(ctx *sql.Context) (any, error) {
	if d.plain == nil {
		return int64(len(d.seen)), nil
	}
	rows := make([][]any, 0, len(d.seen))
	for _, args := range d.seen {
		rows = append(rows, args)
	}
	if err := tuple.Sort(ctx, rows, d.order.Compare); err != nil {
		return nil, err
	}
	var w Workspace
	defer w.Release(ctx)
	state := d.plain()
	for _, args := range rows {
		if err := state.add(ctx, &w, args, 1); err != nil {
			return nil, err
		}
	}
	return state.Result(ctx)
}
