package pushdown

import (
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"
	"golang.org/x/sync/errgroup"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

// group folds all parts into groups, each worker into its own, and merges those.
func (r *run) group(ctx *sql.Context) (sql.RowIter, error) {
	team, stop := errgroup.WithContext(ctx)
	var taken atomic.Int64
	all := make([]*aggregate.Groups, r.threads())
	for i := range all {
		all[i] = r.grouping.NewGroups()
		team.Go(func() (err error) {
			defer fault.Catch(&err)
			g := r.newGrouper(ctx, all[i])
			defer g.Close()
			g.stop = stop
			for part := int(taken.Add(1)) - 1; part < len(r.parts) && err == nil; part = int(taken.Add(1)) - 1 {
				g.rank.Chunk = int64(part)
				if err = g.read(part); i == 0 {
					r.scan.Report(part, len(r.parts))
				}
			}
			return err
		})
	}
	err := team.Wait()
	r.scan.Report(len(r.parts), len(r.parts))
	for _, other := range all[1:] {
		if err == nil {
			err = all[0].Merge(ctx, other)
		}
		other.Close(ctx)
	}
	if err != nil {
		all[0].Close(ctx)
		return nil, err
	}
	return all[0].Rows(ctx)
}

// grouper is a worker that folds rows into groups.
type grouper struct {
	*worker
	groups *aggregate.Groups
	rank   aggregate.Rank
}

func (r *run) newGrouper(ctx *sql.Context, groups *aggregate.Groups) *grouper {
	g := &grouper{worker: r.newWorker(ctx), groups: groups}
	current := newCache(g.worker, reads(ctx, r.grouping.Keys...), g.finder(), nil)
	var folds []func(aggregate.State, int64)
	for _, f := range r.grouping.Aggregates {
		folds = append(folds, g.folder(f))
	}
	g.sink = func(count int64) {
		if group := current.get(); group != nil {
			for i, state := range group.States {
				folds[i](state, count)
			}
		}
	}
	return g
}

// finder gives the slow way to the current row's group, which is nil after a fault.
func (g *grouper) finder() func() *aggregate.Group {
	plain, evaluate := reads(g.ctx, g.grouping.Plain...), g.evaluator(g.grouping.Keys...)
	return func() *aggregate.Group {
		keys := evaluate()
		if g.err != nil {
			return nil
		}
		g.rank.Sequence++
		group, isNew, err := g.groups.Find(g.ctx, keys, g.rank)
		if g.fail(err); isNew {
			for _, i := range plain {
				g.load(i)
			}
			g.describing.Lock()
			defer g.describing.Unlock()
			g.fail(g.groups.Describe(g.ctx, group, g.row))
		}
		return group
	}
}

// folder gives the way to add the current row to a state of f.
func (g *grouper) folder(f *aggregate.Function) func(state aggregate.State, count int64) {
	terms, args := g.terms(f.Args), unshared[any](len(f.Args))
	boxed := func(state aggregate.State, count int64) {
		for i, t := range terms {
			args[i] = t.value()
		}
		if g.err == nil {
			g.err = f.Add(g.ctx, &g.groups.Workspace, state, args, count)
		}
	}
	if !f.Fixed || len(f.Args) != 1 {
		return boxed
	}
	if len(reads(g.ctx, f.Args[0])) == 0 {
		value, err := f.Args[0].Eval(g.ctx, nil)
		if n, ok := scaled(value, f.Scale); ok && err == nil {
			return func(state aggregate.State, count int64) { state.(aggregate.FixedState).AddFixed(n, count) }
		}
	}
	column := g.columnOf(f.Args[0])
	if column == nil || column.Number == nil || !sqltype.ClassOf(column.Type).Numeric() || sqltype.Fraction(column.Type) != f.Scale && !f.AnyScale {
		return boxed
	}
	return func(state aggregate.State, count int64) {
		switch n, presence := column.Number(g.reader); presence {
		case tables.Present:
			state.(aggregate.FixedState).AddFixed(n, count)
		case tables.Boxed:
			boxed(state, count)
		}
	}
}
