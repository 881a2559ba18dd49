package aggregate

import (
	"cmp"
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

const (
	groupSize = 120 + budget.MapEntry
	stateSize = 64
)

// Rank is a row's place in the input. Groups come out in the order of their first rows.
type Rank struct{ Chunk, Sequence int64 }

func (r Rank) compare(other Rank) int {
	return cmp.Or(cmp.Compare(r.Chunk, other.Chunk), cmp.Compare(r.Sequence, other.Sequence))
}

// Group is the rows that share a key.
type Group struct {
	// States has one state for each of Plan.Aggregates.
	States []State

	key   string
	rank  Rank
	plain []any
	// keys are kept only WITH ROLLUP. A subtotal lacks the last ones.
	keys []any
}

// Groups is the running result of a Plan, used by one goroutine at a time.
type Groups struct {
	// Workspace is for Function.Fold and Function.Add on these groups' states.
	Workspace

	plan  *Plan
	byKey map[string]*Group
	list  []*Group
	keys  []any
}

// NewGroups returns the groups of no rows. Close them, or the iterator of Rows.
func (p *Plan) NewGroups() *Groups {
	return &Groups{plan: p, byKey: map[string]*Group{}}
}

func (p *Plan) newGroup() *Group {
	group := &Group{States: make([]State, len(p.Aggregates))}
	for i, f := range p.Aggregates {
		group.States[i] = f.NewState()
	}
	return group
}

// Find returns the group that has these values of Plan.Keys. If it is new, the
// caller must pass its first row to Describe. Ranks must not fall from call to call.
func (g *Groups) Find(ctx *sql.Context, keys []any, rank Rank) (group *Group, isNew bool, err error) {
	if g.bytes, err = g.plan.key.Append(g.bytes[:0], keys); err != nil {
		return nil, false, err
	}
	if group, ok := g.byKey[string(g.bytes)]; ok {
		return group, false, nil
	}
	group = g.plan.newGroup()
	group.key, group.rank = string(g.bytes), rank
	if g.plan.rollup != nil {
		group.keys = slices.Clone(keys)
	}
	return group, true, g.insert(ctx, group)
}

func (g *Groups) insert(ctx *sql.Context, group *Group) error {
	g.byKey[group.key] = group
	g.list = append(g.list, group)
	return g.Add(ctx, int64(groupSize+len(group.key)+stateSize*len(group.States))+budget.RowSize(ctx, group.keys))
}

// Describe takes the values of Plan.Plain from a group's first row. It does not keep the row.
func (g *Groups) Describe(ctx *sql.Context, group *Group, row sql.Row) (err error) {
	if group.plain, err = tuple.Evaluate(ctx, make([]any, 0, len(g.plan.Plain)), g.plan.Plain, row); err != nil {
		return err
	}
	return g.Add(ctx, budget.RowSize(ctx, group.plain))
}

// Fold adds n copies of a row to its group. It does not keep the row.
func (g *Groups) Fold(ctx *sql.Context, row sql.Row, n int64, rank Rank) (err error) {
	if g.keys, err = tuple.Evaluate(ctx, g.keys[:0], g.plan.Keys, row); err != nil {
		return err
	}
	group, isNew, err := g.Find(ctx, g.keys, rank)
	if err == nil && isNew {
		err = g.Describe(ctx, group, row)
	}
	for i := 0; err == nil && i < len(group.States); i++ {
		err = g.plan.Aggregates[i].Fold(ctx, &g.Workspace, group.States[i], row, n)
	}
	return err
}

// Merge moves in the groups of another run of the same query, and closes that one.
func (g *Groups) Merge(ctx *sql.Context, other *Groups) error {
	g.Take(&other.Account)
	defer other.Close(ctx)
	var watch tuple.Watch
	for _, theirs := range other.list {
		if err := watch.Check(ctx); err != nil {
			return err
		}
		ours, ok := g.byKey[theirs.key]
		if !ok {
			g.byKey[theirs.key] = theirs
			g.list = append(g.list, theirs)
			continue
		}
		if theirs.rank.compare(ours.rank) < 0 {
			*ours, *theirs = *theirs, *ours
		}
		if err := g.mergeStates(ctx, ours, theirs); err != nil {
			return err
		}
	}
	return nil
}

func (g *Groups) mergeStates(ctx *sql.Context, into, later *Group) error {
	for i, state := range into.States {
		if err := state.Merge(ctx, &g.Workspace, later.States[i]); err != nil {
			return err
		}
	}
	return nil
}

// Close gives the groups' memory back.
func (g *Groups) Close(ctx *sql.Context) {
	g.Release(ctx)
	g.byKey, g.list = nil, nil
}

// Rows ends the input and returns the result, in the schema of the plan's node.
// Closing the iterator closes the groups.
func (g *Groups) Rows(ctx *sql.Context) (_ sql.RowIter, err error) {
	g.byKey = nil
	switch {
	case g.plan.rollup != nil:
		err = g.rollUp(ctx)
	case len(g.list) == 0 && len(g.plan.Keys) == 0:
		g.list = []*Group{g.plan.newGroup()}
		g.list[0].plain = make([]any, len(g.plan.Plain))
	default:
		err = tuple.Sort(ctx, g.list, func(a, b *Group) (int, error) { return a.rank.compare(b.rank), nil })
	}
	if err != nil {
		g.Close(ctx)
		return nil, err
	}
	return &results{groups: g}, nil
}

type results struct {
	groups *Groups
	watch  tuple.Watch
}

func (r *results) Next(ctx *sql.Context) (_ sql.Row, err error) {
	g := r.groups
	if len(g.list) == 0 {
		return nil, io.EOF
	}
	group := g.list[0]
	g.list[0], g.list = nil, g.list[1:]
	row := make(sql.Row, len(g.plan.outputs))
	for i, out := range g.plan.outputs {
		switch rolledUp := out.index >= len(group.keys); {
		case out.from == fromAggregate:
			if row[i], err = group.States[out.index].Result(ctx); err != nil {
				return nil, err
			}
		case out.from == fromPlain:
			row[i] = group.plain[out.index]
		case out.from == fromKey && !rolledUp:
			row[i] = group.keys[out.index]
		case out.from == fromGrouping && rolledUp:
			row[i] = int64(1)
		case out.from == fromGrouping:
			row[i] = int64(0)
		}
	}
	return row, r.watch.Check(ctx)
}

func (r *results) Close(ctx *sql.Context) error {
	r.groups.Close(ctx)
	return nil
}
