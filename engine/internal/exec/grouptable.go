package exec

import (
	"context"
	"math"

	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// A table of the first pass holds at most mostGroups groups. If it fills up while hardly any two rows
// share a group, its size gains nothing. It is then limited to cachedGroups, which fit the core's own cache.
const (
	mostGroups   = 250 << 10
	cachedGroups = 15 << 10
)

// groupTable is one worker's hash table of groups. When it is written out as partial groups, it has these columns:
//
//	key  rank  order  firsts...  each aggregate's partial results...
//
// The rank, the order and the firsts are those of the group's first row. The order is a sort key, and is
// left out unless the grouping is ordered.
type groupTable struct {
	*grouping
	keys keyTable
	// firstRows has the columns from rank to firsts.
	firstRows vector.Buffer
	states    []aggregate.States
	memory    *workspace
	writer    partitioner

	// The rest is scratch space.
	ranks   vector.Vector
	columns []*vector.Vector
	better  []int32
	ids     []int32
}

func (g *grouping) newTable() *groupTable {
	t := &groupTable{grouping: g, memory: g.newWorkspace(g.tableBytes)}
	t.writer.writer.Store = g.store
	for range t.firstsStart() + g.firsts {
		t.firstRows.Columns = append(t.firstRows.Columns, new(vector.Vector))
	}
	for _, call := range g.calls {
		t.states = append(t.states, call.NewStates())
	}
	return t
}

// firstsStart is the index in firstRows at which the firsts begin, after the rank and any order.
func (t *groupTable) firstsStart() int { return 1 + oneIf(t.ordered) }

func (t *groupTable) len() int { return t.keys.len() }

func (t *groupTable) size() int64 {
	size := t.keys.size() + t.firstRows.Size()
	for _, states := range t.states {
		size += states.Size()
	}
	return size
}

func (t *groupTable) reset() {
	t.keys.reset()
	t.firstRows.Reset()
	t.resizeStates()
}

func (t *groupTable) resizeStates() {
	for _, states := range t.states {
		states.Resize(t.len())
	}
}

// flush writes out the groups, and empties the table.
func (t *groupTable) flush(to *partitions) error {
	if t.len() == 0 {
		return nil
	}
	columns := append([]*vector.Vector{&t.keys.keys}, t.firstRows.Columns...)
	for _, states := range t.states {
		columns = append(columns, states.Export()...)
	}
	err := t.writer.write(to, &t.keys.keys, columns)
	t.reset()
	return err
}

// firstCandidates describes a batch whose rows may become the first rows of their groups.
type firstCandidates struct {
	// ids has the group of each selected row, and fresh lists the rows that started a new group.
	ids, fresh []int32
	// order has each row's sort key, if the grouping is ordered.
	order *vector.Vector
	// compared is set if a row may come before the row that its group has as first so far.
	compared bool
	// firsts are the places in the batch of the columns that a first row provides.
	firsts []int
	// narrows allows the batch's selection to be cut down to the first rows, before those columns are loaded.
	narrows bool
}

// keepFirsts stores the rows of a batch that are the first of their groups so far. The columns that a
// first row provides are loaded only for those rows, where the selection may be narrowed.
func (t *groupTable) keepFirsts(b *vector.Batch, in firstCandidates) (err error) {
	ranks := t.firstRows.Columns[0]
	if len(in.fresh) > 0 {
		ranks.Append(wordVector(&t.ranks, b.Ranks), in.fresh)
		if t.ordered {
			t.firstRows.Columns[1].Append(in.order, in.fresh)
		}
	}
	winners := in.fresh
	if t.ids = t.ids[:0]; in.compared {
		winners = t.compare(b, in)
	}
	if len(winners) == 0 || t.firsts == 0 {
		return nil
	}
	if in.narrows {
		b.Rows = winners
	}
	if t.columns, err = columnsAt(t.columns, b, in.firsts); err != nil {
		return err
	}
	for i, from := range t.columns {
		to := t.firstRows.Columns[t.firstsStart()+i]
		to.Append(from, in.fresh)
		for n, id := range t.ids {
			if id >= 0 {
				to.Set(id, from.Value(winners[n]))
			}
		}
	}
	return nil
}

// compare returns the rows that start a group, or come before their group's first row, and stores their
// ranks and orders. For each of those rows it appends to t.ids the group's id, or -1 if the group is new.
func (t *groupTable) compare(b *vector.Batch, in firstCandidates) []int32 {
	ranks, fresh, winners := t.firstRows.Columns[0].Words, in.fresh, t.better[:0]
	for i, row := range b.Rows {
		id, sign := in.ids[i], 0
		if len(fresh) > 0 && fresh[0] == row {
			fresh, winners, t.ids = fresh[1:], append(winners, row), append(t.ids, -1)
			continue
		}
		if t.ordered {
			sign = vector.CompareKeys(in.order, row, t.firstRows.Columns[1], id)
		}
		if sign > 0 || sign == 0 && b.Ranks[row] >= ranks[id] {
			continue
		}
		if ranks[id] = b.Ranks[row]; sign < 0 {
			t.firstRows.Columns[1].Set(id, in.order.Value(row))
		}
		winners, t.ids = append(winners, row), append(t.ids, id)
	}
	t.better = winners
	return winners
}

// keepNoFirsts gives new groups a placeholder as their first row, which any real row replaces.
func (t *groupTable) keepNoFirsts(groups int) {
	for range groups {
		t.firstRows.Columns[0].AppendValue(sqltype.WordValue(math.MaxInt64))
		if t.ordered {
			t.firstRows.Columns[1].AppendValue(sqltype.WordValue(-1)) // No key is so large.
		}
		for _, column := range t.firstRows.Columns[t.firstsStart():] {
			column.AppendValue(sqltype.NullValue)
		}
	}
}

// merge adds a batch of partial groups, as flush wrote them.
func (t *groupTable) merge(b *vector.Batch) error {
	next := 1 + len(t.firstRows.Columns)
	for _, call := range t.calls {
		next += len(call.Partials)
	}
	columns, err := b.Columns(next)
	if err != nil {
		return err
	}
	in := firstCandidates{compared: true}
	in.ids, in.fresh = t.keys.add(columns[0], b.Rows)
	if b.Ranks = columns[1].Words; t.ordered {
		in.order = columns[2]
	}
	for next = 1 + t.firstsStart(); len(in.firsts) < t.firsts; next++ {
		in.firsts = append(in.firsts, next)
	}
	t.resizeStates()
	for i, call := range t.calls {
		partials := columns[next : next+len(call.Partials)]
		if err := t.states[i].Merge(aggregate.Rows{Rows: b.Rows, Groups: in.ids, Inputs: partials, Ranks: b.Ranks}); err != nil {
			return err
		}
		next += len(partials)
	}
	return t.keepFirsts(b, in)
}

// emit yields the finished groups: their firsts, and then their aggregates.
func (t *groupTable) emit(ctx context.Context, ranked bool, yield yield) error {
	var start, end int
	views := make([]vector.Vector, t.firsts)
	out := &vector.Batch{Load: func(column int, _ []int32) (*vector.Vector, error) {
		if column >= t.firsts {
			return t.states[column-t.firsts].Results(t.ids)
		}
		views[column] = t.firstRows.Columns[t.firstsStart()+column].Slice(start, end)
		return &views[column], nil
	}}
	for ; start < t.len(); start = end {
		if err := ctx.Err(); err != nil {
			return err
		}
		end = min(start+vector.BatchRows, t.len())
		t.ids = resized(t.ids, end-start)
		for i := range t.ids {
			t.ids[i] = int32(start + i)
		}
		if out.Reset(end - start); ranked {
			out.Ranks = t.firstRows.Columns[0].Words[start:end]
		}
		if err := yield(out); err != nil {
			return err
		}
	}
	return nil
}
